import type { Decision } from '../wire/approvals.ts';
import type { Role } from '../wire/role.ts';
import type { SourceKind } from '../wire/sources.ts';

/** Always allow on an app's tool covers the whole tenant, so only an owner is offered it. */
export function choicesFor(role: Role, kind: SourceKind | undefined, choices: readonly Decision[]): Decision[] {
  return choices.filter((choice) => choice !== 'always_allow' || kind !== 'app' || role === 'owner');
}
