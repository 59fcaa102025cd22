import type { Spent } from '../../../src/platform/usage/spending.ts';
import { count, dollars, NONE, percent, tokensIn } from '../format.ts';
import { Code } from '../parts/facts.tsx';
import type { Column } from '../parts/table.tsx';

/** A cost that leaves out tokens with no known price is shown as the least that it can be. */
export function Cost({ of }: { of: Spent }) {
  if (of.cost_usd === null) return tokensIn(of) > 0 ? <span class="muted">No price</span> : NONE;
  return of.unpriced_tokens > 0 ? `${dollars(of.cost_usd)} or more` : dollars(of.cost_usd);
}

export const spendingColumns: Column<Spent>[] = [
  ['Input', ({ prompt_tokens }) => count(prompt_tokens), 'number'],
  ['Cached', ({ cached_tokens, prompt_tokens }) => percent(cached_tokens, prompt_tokens), 'number'],
  ['Output', ({ completion_tokens }) => count(completion_tokens), 'number'],
  ['Cost', (spent) => <Cost of={spent} />, 'number'],
];

export const modelColumns: Column<Spent & { model: string | null }>[] = [
  ['Model', ({ model }) => (model ? <Code text={model} /> : 'Not recorded'), 'wide'],
  ...spendingColumns,
];
