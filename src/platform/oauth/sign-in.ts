import type { AppEnv } from '../../protocol/apps.ts';
import type { Role } from '../../protocol/visitor.ts';
import { scopesOutside } from '../apps/scopes.ts';
import type { ConsentRequest } from './authorize.ts';
import type { Installed } from './installed.ts';

interface Arrival {
  request: ConsentRequest;
  visitor: { role: Role };
  installed?: Installed;
  /** The environment that a consent would install. */
  env: AppEnv;
}

/**
 * The scopes that a member gets with no screen, from an app that is already installed. `undefined` if a screen is
 * needed. `named` are those that the host vouches for this member.
 */
export function signInScopes(
  { installed, request, visitor, env }: Arrival,
  named: string[] | undefined,
): string[] | undefined {
  if (!installed || installed.paused) return undefined;
  if (visitor.role === 'owner') {
    // Only the screen can change an installation. A frame cannot show it, so there the owner gets what was agreed.
    const asksForChange = env !== installed.env || scopesOutside(request.scopes, installed.scopes).length > 0;
    if (request.wantsScreen || (asksForChange && !request.framed)) return undefined;
  } else if (!isNamedFor(installed, named)) return undefined;
  return request.scopes.filter((scope) => installed.scopes.includes(scope) && (named?.includes(scope) ?? true));
}

/** A code opens the app even with no scope, so a scope that the installation lacks must not earn one. */
function isNamedFor({ scopes }: Installed, named: string[] = []): boolean {
  return named.some((scope) => scopes.length === 0 || scopes.includes(scope));
}
