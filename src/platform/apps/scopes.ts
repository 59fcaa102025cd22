import { z } from 'zod';
import { TurnpikeError } from '../../util/errors.ts';

export const scopeSchema = z
  .string()
  .trim()
  .regex(/^[A-Za-z][\w.:-]{0,63}$/, 'must be a name of up to 64 letters, digits and _ . : -, such as READ_ORDERS');

export const scopeListSchema = z
  .array(scopeSchema)
  .max(100)
  .transform((scopes) => [...new Set(scopes)]);

export const scopesOutside = (scopes: readonly string[], allowed: readonly string[]): string[] =>
  scopes.filter((scope) => !allowed.includes(scope));

/** `whose` finishes the sentence "X is not among …". */
export function requireScopesWithin(scopes: readonly string[], allowed: readonly string[], whose: string): void {
  const [stray] = scopesOutside(scopes, allowed);
  if (stray === undefined) return;
  throw new TurnpikeError(
    'invalid_request',
    `The scope ${stray} is not among ${whose}: ${allowed.join(', ') || 'none'}.`,
  );
}

/** If the host lists no scopes, apps may use any name. */
export function requireKnownScopes(scopes: readonly string[], catalog: Record<string, string>): void {
  const known = Object.keys(catalog);
  if (known.length > 0) requireScopesWithin(scopes, known, "this deployment's scopes");
}
