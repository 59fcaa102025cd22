import { type Citation, withCitations } from '../../protocol/citations.ts';
import type { FinishReason, TurnEvent } from '../../protocol/events.ts';
import type { Problem } from '../../protocol/tasks.ts';

/** A whole turn, for callers that do not stream. */
export interface TurnSummary {
  text: string;
  tokens: number;
  finishReason: FinishReason | 'max_steps' | 'stopped';
  error?: Problem;
  notices: Problem[];
  citations?: Citation[];
}

export function summarize(events: readonly TurnEvent[]): TurnSummary {
  const summary: TurnSummary = { text: '', tokens: 0, finishReason: 'error', notices: [] };
  let outOfSteps = false;
  for (const event of events) {
    if (event.type === 'text.delta') summary.text += event.delta;
    else if (event.type === 'citation') summary.citations = withCitations(summary.citations, [event]);
    else if (event.type === 'notice') summary.notices.push({ code: event.code, message: event.message });
    else if (event.type === 'error') summary.error = { code: event.code, message: event.message };
    else if (event.type === 'max_steps') outOfSteps = true;
    else if (event.type === 'message.end') {
      summary.tokens = event.usage?.totalTokens ?? 0;
      summary.finishReason = (event.stopped && 'stopped') || (outOfSteps && 'max_steps') || event.finishReason;
    }
  }
  return summary;
}
