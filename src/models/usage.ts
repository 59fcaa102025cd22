import type { Usage } from './model.ts';

export const tokensOf = ({ promptTokens, completionTokens }: Usage): number => promptTokens + completionTokens;

/** A count that is safe to add up and store, whatever a provider sent for it. */
export function tokenCount(value: unknown): number {
  const count = typeof value === 'number' || typeof value === 'string' ? Math.round(Number(value)) : 0;
  return count > 0 && count < 2 ** 31 ? count : 0;
}
