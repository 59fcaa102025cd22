import { createRequire } from 'node:module';
import type { ModelPrice, PriceOptions } from '@pydantic/genai-prices';
import type { Model, Usage } from './model.ts';

/** In dollars for a million tokens. Cached input costs as much as other input, unless it has its own price. */
export interface Price {
  input: number;
  output: number;
  cachedInput?: number;
  cacheWrite?: number;
}

/** One request to a model, as it is billed. */
export interface Spending extends Usage {
  model: string;
  /** Null if the model's price is unknown. */
  costUsd: number | null;
}

/** Some prices change with the hour, so a model's is looked up again this often. */
const LOOKUP_KEPT_MS = 60_000;

/** The table's ids for providers, where they differ from OpenTelemetry's names. */
const TABLE_IDS: Record<string, string> = {
  'gcp.vertex_ai': 'google',
  'gcp.gemini': 'google',
  'aws.bedrock': 'aws',
  'azure.ai.openai': 'azure',
  mistral_ai: 'mistral',
  x_ai: 'x-ai',
};

export const spendingOf = (model: Model, usage: Usage): Spending => ({
  ...usage,
  model: model.id,
  costUsd: model.costOf?.(usage) ?? null,
});

/** The sum of the costs that are known. Null if neither is. */
export const addCosts = (a: number | null, b: number | null): number | null => (a === null ? b : a + (b ?? 0));

export function costAt({ input, output, cachedInput = input, cacheWrite = input }: Price, usage: Usage): number {
  const { promptTokens, completionTokens, cachedTokens, cacheWriteTokens = 0 } = usage;
  const freshTokens = Math.max(0, promptTokens - cachedTokens - cacheWriteTokens);
  return (
    (freshTokens * input + cachedTokens * cachedInput + cacheWriteTokens * cacheWrite + completionTokens * output) / 1e6
  );
}

/**
 * Costs at the public price. `servedBy` is a provider's name, or the address of a compatible API.
 * The table is loaded by the first request that needs it, since it takes 15 MB.
 */
export function listedCost(servedBy: string | URL, name: string): Model['costOf'] {
  // No public API is served without TLS.
  if (typeof servedBy !== 'string' && servedBy.protocol !== 'https:') return undefined;
  const provider: PriceOptions =
    typeof servedBy === 'string' ? { providerId: TABLE_IDS[servedBy] ?? servedBy } : { providerApiUrl: servedBy.href };
  let listed: ModelPrice | undefined;
  let lookedUpAt = Number.NEGATIVE_INFINITY;
  return (usage) => {
    if (performance.now() - lookedUpAt > LOOKUP_KEPT_MS) {
      const table: typeof import('@pydantic/genai-prices') = createRequire(import.meta.url)('@pydantic/genai-prices');
      listed = table.calcPrice({}, name, provider)?.model_price;
      lookedUpAt = performance.now();
    }
    const price = listed && priceForPrompt(listed, usage.promptTokens);
    return price ? costAt(price, usage) : null;
  };
}

/** A long prompt puts the whole request into a dearer tier. */
function priceForPrompt(listed: ModelPrice, promptTokens: number): Price | undefined {
  const [input, output, cachedInput, cacheWrite] = ['input', 'output', 'cache_read', 'cache_write'].map((kind) => {
    const rate = listed[`${kind}_mtok`];
    if (typeof rate !== 'object') return rate;
    return rate.tiers.findLast(({ start }) => promptTokens > start)?.price ?? rate.base;
  });
  return input === undefined || output === undefined ? undefined : { input, output, cachedInput, cacheWrite };
}
