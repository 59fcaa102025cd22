import { runStep, type StepOptions } from './failover.ts';
import { textOf } from './history.ts';
import type { Model } from './model.ts';
import { type Spending, spendingOf } from './prices.ts';

/** Generates text in the background, with no tools and no streaming. Rejects as `runStep` does. */
export async function writeText(
  models: readonly Model[],
  { instructions, text, signal }: { instructions: string; text: string; signal: AbortSignal },
  options: Pick<StepOptions, 'limits' | 'log' | 'onFailedReply' | 'prepare'>,
): Promise<{ text: string; usage: Spending }> {
  const reply = await runStep(
    models,
    {
      instructions,
      tools: [],
      thinking: false,
      cacheKey: 'aside',
      signal,
      messages: [{ role: 'user', parts: [{ type: 'text', text }] }],
    },
    { onDelta() {}, onSwitch() {}, ...options },
  );
  return { text: textOf(reply), usage: spendingOf(reply.model, reply.usage) };
}
