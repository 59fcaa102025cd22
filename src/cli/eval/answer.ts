import type { CallView, ResultView } from '../../protocol/calls.ts';
import type { Citation } from '../../protocol/citations.ts';
import type { TurnEvent } from '../../protocol/events.ts';

type MadeCall = CallView & Partial<Pick<ResultView, 'status' | 'output'>>;

/** What the assistant did for one message, over all the turns that its cards split it into. */
export interface Answer {
  text: string;
  /** Without those that Turnpike would not run. A call that waits at its card, or was rejected there, is among them. */
  calls: MadeCall[];
  /** Those that Turnpike would not run: an unknown tool, wrong arguments, or a refusal. */
  refused: MadeCall[];
  citations: Citation[];
  steps: number;
  /** What kept it from being a whole answer. */
  faults: string[];
}

export function answerIn(events: readonly TurnEvent[]): Answer {
  const answer: Answer = { text: '', calls: [], refused: [], citations: [], steps: 0, faults: [] };
  const calls = new Map<string, MadeCall>();
  const texts = [''];
  for (const event of events) {
    if (event.type === 'text.delta') texts[answer.steps] += event.delta;
    else if (event.type === 'context.usage') answer.steps = texts.push('') - 1;
    else if (event.type === 'citation') answer.citations.push(event);
    else if (event.type === 'tool.call') calls.set(event.toolCallId, event);
    else if (event.type === 'tool.result') {
      const call = calls.get(event.toolCallId);
      if (call) calls.set(event.toolCallId, { ...call, status: event.status, output: event.output });
    } else if (event.type === 'error') answer.faults.push(`The turn failed with ${event.code}: ${event.message}`);
    else if (event.type === 'max_steps') answer.faults.push(`The turn reached its limit of ${event.maxSteps} steps.`);
    else if (event.type === 'notice' && event.code.startsWith('source_')) answer.faults.push(event.message);
  }
  answer.text = texts.filter(Boolean).join('\n\n');
  for (const call of calls.values()) (call.status === 'not_run' ? answer.refused : answer.calls).push(call);
  return answer;
}
