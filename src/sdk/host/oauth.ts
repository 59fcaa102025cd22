import type { Introspection } from '../../platform/oauth/introspection.ts';
import { bearerIn } from '../../util/bearer.ts';
import { api, HostError, type Send } from './connection.ts';

export interface SignedIn {
  /** From the query of your sign-in page. */
  consent_request: string;
  tenant_id: string;
  visitor_id: string;
  role: 'owner' | 'staff';
  tenant_name?: string;
  visitor_name?: string;
  /** The most that this member gets by signing in to an installed app. With none, only an owner can sign in. */
  scopes?: string[];
}

export type AppAccess =
  | ({ ok: true } & Extract<Introspection, { active: true }>)
  /** Answer the app with this status and this body. */
  | {
      ok: false;
      status: number;
      body: { status: number; success: false; message: string; data: null };
      cause?: HostError;
    };

/** No real token is near this long. */
const MAX_TOKEN_CHARS = 512;

function refusal(status: number, message: string, cause?: HostError): AppAccess {
  return { ok: false, status, body: { status, success: false, message, data: null }, ...(cause && { cause }) };
}

export function oauthClient(send: Send) {
  const introspect = (token: string) => send<Introspection>('POST', api`/oauth/introspect`, { token });
  return {
    /** Says who is signed in. Redirect their browser to `redirect_to`, and give that address to nobody else. */
    vouch: (who: SignedIn) => send<{ redirect_to: string }>('POST', api`/oauth/consents`, who),
    introspect,
    /**
     * Guards a route of your API: takes the request's `Authorization` header and the scopes that the route needs.
     * If Turnpike cannot be asked, the result is a 503 with a `cause`, because an app reads a 401 as an uninstall.
     */
    async check(authorization: string | null | undefined, ...scopes: string[]): Promise<AppAccess> {
      const given = bearerIn(authorization) ?? '';
      let token: Introspection;
      try {
        token = await introspect(given.length > MAX_TOKEN_CHARS ? '' : given);
      } catch (error) {
        if (!(error instanceof HostError)) throw error;
        return refusal(503, 'The access token could not be checked. Try again shortly.', error);
      }
      if (!token.active) return refusal(token.status, token.message);
      const held = token.scope.split(' ').filter(Boolean);
      const missing = scopes.filter((scope) => !held.includes(scope));
      return missing.length > 0
        ? refusal(403, `This needs the scope ${missing.join(' and ')}.`)
        : { ok: true, ...token };
    },
  };
}
