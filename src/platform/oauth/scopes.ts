import { scopesOutside } from '../apps/scopes.ts';
import { OAuthError } from './errors.ts';

/** OAuth's space-separated form. Some clients use commas, which no scope holds. */
export const splitScopes = (text: string): string[] => [...new Set(text.split(/[\s,]+/).filter(Boolean))];

/** The scopes that a request's `scope` asks for, out of those allowed. Without it, all of them. */
export function narrowScopes(allowed: string[], scope: string | undefined): string[] {
  const asked = scope === undefined ? allowed : splitScopes(scope);
  if (scopesOutside(asked, allowed).length === 0) return asked;
  throw new OAuthError('invalid_scope', `The scope may name only these: ${allowed.join(' ') || 'none'}.`);
}
