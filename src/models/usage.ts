import type { ModelRequest, Usage } from './model.ts';

const CHARS_PER_TOKEN = 4;
/** Providers scale an image down to at most about this. */
export const TOKENS_PER_IMAGE = 1_600;

export const NO_USAGE: Usage = { promptTokens: 0, completionTokens: 0, cachedTokens: 0 };

export const tokensOf = ({ promptTokens, completionTokens }: Usage): number => promptTokens + completionTokens;

/** A count that is safe to add up and store, whatever a provider sent for it. */
export function tokenCount(value: unknown): number {
  const count = typeof value === 'number' || typeof value === 'string' ? Math.round(Number(value)) : 0;
  return count > 0 && count < 2 ** 31 ? count : 0;
}

/** What a reply cost that ended before the provider reported its usage. */
export function estimateUsage({ instructions, messages, tools }: ModelRequest, outputChars: number): Usage {
  let images = 0;
  const prompt = JSON.stringify([instructions, messages, tools], (key, value) => {
    if (key !== 'images' || !Array.isArray(value)) return value;
    images += value.length;
    return undefined;
  });
  const promptTokens = Math.ceil(prompt.length / CHARS_PER_TOKEN) + images * TOKENS_PER_IMAGE;
  return { promptTokens, completionTokens: Math.ceil(outputChars / CHARS_PER_TOKEN), cachedTokens: 0 };
}
