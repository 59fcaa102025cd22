import type { Decision } from '../../protocol/approvals.ts';
import type { Role } from '../../protocol/visitor.ts';

/** Always allow on an app's tool covers the whole tenant, so only an owner is offered it. */
export function choicesFor(
  role: Role,
  source: { clientId?: string } | undefined,
  choices: readonly Decision[],
): Decision[] {
  return choices.filter((choice) => choice !== 'always_allow' || !source?.clientId || role === 'owner');
}
