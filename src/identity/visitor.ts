import { randomInt } from 'node:crypto';
import { TurnpikeError } from '../errors.ts';
import { identifier } from '../validation.ts';
import type { Role } from '../wire/role.ts';
import type { Capabilities } from './capabilities.ts';

export const tenantIdSchema = identifier(128);
export const visitorIdSchema = identifier(64);

export interface VisitorRef {
  readonly tenantId: string;
  readonly id: string;
}

/** The person a turn acts for, with what they may use right now. */
export interface Visitor extends VisitorRef {
  readonly role: Role;
  readonly capabilities: Capabilities;
  /** Their authority ends when the stored epoch moves past this one. */
  readonly epoch: number;
  /** That of their stored row, if they have one. */
  readonly generation?: number;
  readonly timezone?: string;
  readonly locale?: string;
  /** The tenant's own instructions for the assistant. */
  readonly instructions?: string;
  readonly hostServer?: { url: string; token: string } | 'expired';
  /** In the console's playground: the client id of the one app whose tools they may use. */
  readonly onlyApp?: string;
  /** In the playground too: what is left of the developer's tokens for today. */
  readonly tokensLeft?: number;
}

/** One string for a visitor, and for something of theirs, that no other can share. */
export function visitorKey(visitor: VisitorRef, ...rest: string[]): string {
  return JSON.stringify([visitor.tenantId, visitor.id, ...rest]);
}

export const newGeneration = (): number => randomInt(2 ** 47);

export const revoked = (): TurnpikeError => new TurnpikeError('unauthorized', 'The embed token was revoked.');

export const suspended = (): TurnpikeError =>
  new TurnpikeError('tenant_suspended', 'The assistant is suspended for this account.');
