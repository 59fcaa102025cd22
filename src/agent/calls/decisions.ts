import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Decision } from '../../protocol/approvals.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { cut } from '../../util/text.ts';
import type { Call } from './call.ts';
import { choicesFor } from './view.ts';

export const unknownApproval = (): TurnpikeError =>
  new TurnpikeError('unknown_approval', 'This chat has no call with any of the ids in toolDecisions.');

export function offeredDecision(call: Call, requested: string, visitor: Visitor): Decision {
  const choices = choicesFor(visitor.role, call);
  const decision = choices.find((choice) => choice === requested);
  if (decision) return decision;
  throw new TurnpikeError(
    'decision_not_offered',
    `This card does not offer ${JSON.stringify(cut(requested, 40))}. Choose one of: ${choices.join(', ')}.`,
    { details: { toolCallId: call.id, choices } },
  );
}
