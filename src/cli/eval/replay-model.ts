import type { Model, ModelReply } from '../../models/model.ts';
import { NO_USAGE } from '../../models/usage.ts';
import type { ReplayedStep } from '../../platform/evals/case.ts';

export const REPLAY_MODEL = 'eval/replay';

const NO_ANSWER: ReplayedStep = { assistant: '(No answer.)' };

/** Gives a case's earlier answers. They go through the loop, so their calls leave the results and the taint that they did. */
export function replayModel(nextStep: (cacheKey: string) => ReplayedStep | undefined): Model {
  return {
    id: REPLAY_MODEL,
    label: 'Replay',
    aliases: [],
    protocol: 'replay',
    supportsThinking: false,
    // It must never be asked for a summary.
    contextTokens: Number.MAX_SAFE_INTEGER,
    costOf: () => 0,
    async stream({ cacheKey }) {
      const { assistant: text, calls = [] } = nextStep(cacheKey) ?? NO_ANSWER;
      const parts: ModelReply['parts'] = calls.map(({ tool, arguments: input }) => ({
        type: 'call',
        name: tool,
        input,
      }));
      if (text || parts.length === 0) parts.unshift({ type: 'text', text: text || NO_ANSWER.assistant });
      return { parts, finish: 'stop', usage: NO_USAGE };
    },
  };
}
