import type { FiledCase } from './read-cases.ts';

/** One run of one case. */
export interface Run {
  /** Empty if it passed. */
  failures: string[];
  text: string;
  /** Null if a model's price is unknown. */
  costUsd: number | null;
  ms: number;
}

/** All the runs of one case under one configuration. */
export interface Outcome {
  case: FiledCase;
  label: string;
  runs: Run[];
  passed: boolean;
}

export const passesIn = (runs: readonly Run[]): number => runs.filter(({ failures }) => failures.length === 0).length;

export const sumOfCosts = (costs: readonly (number | null)[]): number | null =>
  costs.reduce((sum, cost) => (sum === null || cost === null ? null : sum + cost), 0);

export const dollars = (usd: number | null): string => (usd === null ? 'no price' : `$${usd.toFixed(4)}`);

/** Each different failure with the number of runs that had it, and then one failed run's answer. */
export function explain({ runs }: Outcome): { reasons: string[]; answer: string } {
  const counts = new Map<string, number>();
  for (const failure of runs.flatMap(({ failures }) => [...new Set(failures)])) {
    counts.set(failure, (counts.get(failure) ?? 0) + 1);
  }
  const reasons = [...counts].map(([failure, count]) => `${count} of ${runs.length} runs: ${failure}`);
  return { reasons, answer: runs.find(({ failures }) => failures.length > 0)?.text ?? '' };
}
