import type { Role } from '../identity/visitor.ts';
import type { SourceKind } from '../tools/source.ts';

export type Decision = 'approve' | 'deny' | 'approve_for_chat' | 'always_allow';

/** Always allow on an app's tool covers the whole tenant, so only an owner is offered it. */
export function choicesFor(role: Role, kind: SourceKind | undefined, choices: readonly Decision[]): Decision[] {
  return choices.filter((choice) => choice !== 'always_allow' || kind !== 'app' || role === 'owner');
}
