import { identifier } from '../util/validation.ts';

export type Role = 'owner' | 'staff';

export const tenantIdSchema = identifier(128);
export const visitorIdSchema = identifier(64);

export interface VisitorRef {
  readonly tenantId: string;
  readonly id: string;
}

/** A map key for a visitor, or for something of theirs. No other visitor can produce the same key. */
export function visitorKey(visitor: VisitorRef, ...rest: string[]): string {
  return JSON.stringify([visitor.tenantId, visitor.id, ...rest]);
}
