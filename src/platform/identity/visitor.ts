import { randomInt } from 'node:crypto';
import type { Note } from '../../protocol/notes.ts';
import type { Role, VisitorRef } from '../../protocol/visitor.ts';
import type { Capabilities } from '../../tools/capabilities.ts';
import { TurnpikeError } from '../../util/errors.ts';

/** The person a turn acts for, with what they may use right now. */
export interface Visitor extends VisitorRef {
  readonly role: Role;
  readonly capabilities: Capabilities;
  /** The visitor is revoked once the stored epoch moves past this one. */
  readonly epoch: number;
  /** The generation of the visitor's stored row, if there is one. It changes with an erasure. */
  readonly generation?: number;
  readonly timezone?: string;
  readonly locale?: string;
  /** The tenant's own instructions for the assistant. */
  readonly instructions?: string;
  /** These two are the host's word on this visitor, from their latest mint. */
  readonly name?: string;
  readonly ownInstructions?: string;
  readonly notes?: readonly Note[];
  /** The models that their policy allows. Absent means all. */
  readonly models?: readonly string[];
  readonly hostServer?: { url: string; token: string } | 'expired';
  readonly hostApi?: { token: string } | 'expired';
  /** There are articles for their tenant, or for every tenant. */
  readonly hasKnowledge?: boolean;
  /** Whether their tenant has any connector beyond the configured ones. Knowing it spares each turn a query. */
  readonly hasStoredConnectors?: boolean;
  /** False if their tenant had no installation when the request came, which spares the turn a query. */
  readonly hasApps?: boolean;
  /** In the console's playground: the client id of the one app whose tools they may use. */
  readonly onlyApp?: string;
  /** In the playground too: what is left of the developer's tokens for today. */
  readonly tokensLeft?: number;
}

export const newGeneration = (): number => randomInt(2 ** 47);

export const revoked = (): TurnpikeError => new TurnpikeError('unauthorized', 'The embed token was revoked.');

export const suspended = (): TurnpikeError =>
  new TurnpikeError('tenant_suspended', 'The assistant is suspended for this account.');
