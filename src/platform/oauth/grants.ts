import { z } from 'zod';
import { type Db, durably } from '../../infra/store/store.ts';
import { sha256 } from '../../util/json.ts';
import { orAbsent, parseOrRefuse } from '../../util/validation.ts';
import { codes, isUnrevoked } from './consent.ts';
import type { Dependencies } from './dependencies.ts';
import { OAuthError } from './errors.ts';
import { findInstalled, type Installed, PAUSES } from './installed.ts';
import { readPageToken, spendPageToken } from './page-tokens.ts';
import { narrowScopes } from './scopes.ts';
import {
  beginAuthorization,
  endAuthorizations,
  findAuthorization,
  rotate,
  SIGN_IN_MARK,
  type Tokens,
} from './tokens.ts';

const TOKEN_TYPE = 'urn:ietf:params:oauth:token-type';

const scope = orAbsent(z.string());
const codeSchema = z.object({
  code: z.string(),
  code_verifier: z.string().regex(/^[\w.~-]{43,128}$/, 'must be 43 to 128 letters, digits and - . _ ~'),
  redirect_uri: orAbsent(z.string()),
});
const refreshSchema = z.object({ refresh_token: z.string(), scope });
const exchangeSchema = z.object({
  subject_token: z.string(),
  subject_token_type: z.literal(`${TOKEN_TYPE}:id_token`, `must be ${TOKEN_TYPE}:id_token`),
  actor_token: orAbsent(z.never('must be left out, since no token is issued for delegation')),
  scope,
});

type Grant = (deps: Dependencies, clientId: string, body: unknown) => Promise<Tokens>;

/** If `work` returns text, its writes are committed and the text is thrown with `code`. A throw undoes them. */
async function commitOrRefuse(
  { store }: Dependencies,
  code: OAuthError['code'],
  work: (db: Db) => Promise<Tokens | string>,
): Promise<Tokens> {
  const outcome = await durably(store, work);
  if (typeof outcome === 'string') throw new OAuthError(code, outcome);
  return outcome;
}

function requireNotPaused({ paused }: Installed): void {
  if (paused) throw new OAuthError('temporarily_unavailable', PAUSES[paused]);
}

const redeemCode: Grant = (deps, clientId, body) => {
  const { code, code_verifier, redirect_uri } = parseOrRefuse(codeSchema, body);
  // Only a replay with the right verifier revokes tokens, or anyone who saw the code could (OAuth 2.1 §4.1.3).
  const codeHash = sha256(`${clientId} ${code_verifier} ${code}`);
  return commitOrRefuse(deps, 'invalid_grant', async (db) => {
    const granted = await codes.take(db, code);
    if (granted?.request.clientId !== clientId) {
      for (const code_hash of [codeHash, SIGN_IN_MARK + codeHash]) await endAuthorizations(db, { code_hash });
      return 'The code is unknown, has expired or was already used.';
    }
    const { request, visitor, installationId, signIn } = granted;
    if (sha256(code_verifier) !== request.challenge) return 'The code_verifier does not match the code_challenge.';
    if (redirect_uri && redirect_uri !== request.redirectUri) return 'The code was sent to another redirect_uri.';
    if (!(await isUnrevoked(db, granted))) return 'The access of the person who consented was revoked.';
    const [installed] = await findInstalled(db, { id: installationId });
    if (!installed) return 'The app was uninstalled.';
    requireNotPaused(installed);
    return beginAuthorization(db, installed, {
      visitor,
      scopes: request.scopes,
      codeHash: signIn ? SIGN_IN_MARK + codeHash : codeHash,
    });
  });
};

const refresh: Grant = (deps, clientId, body) => {
  const { refresh_token, scope } = parseOrRefuse(refreshSchema, body);
  return commitOrRefuse(deps, 'invalid_grant', async (db) => {
    const authorization = await findAuthorization(db, refresh_token);
    if (authorization?.installed.app.client_id !== clientId) {
      return 'The refresh token is unknown or revoked, or the app was uninstalled.';
    }
    const { id, installed, scopes } = authorization;
    const tokens = await rotate(db, installed, refresh_token, narrowScopes(scopes, scope));
    if (!tokens) {
      await endAuthorizations(db, { id });
      return 'The refresh token was already used, so the tokens that followed it are revoked too.';
    }
    requireNotPaused(installed);
    return tokens;
  });
};

/** Unlike the other grants, it calls a bad token an `invalid_request` (RFC 8693 §2.2.2). */
const exchange: Grant = async (deps, clientId, body) => {
  const { subject_token, scope } = parseOrRefuse(exchangeSchema, body);
  const { installation, sub, role } = await readPageToken(deps, clientId, subject_token);
  const tokens = await commitOrRefuse(deps, 'invalid_request', async (db) => {
    const [installed] = await findInstalled(db, { id: installation });
    if (!installed) return 'The app is not installed.';
    requireNotPaused(installed);
    if (!(await spendPageToken(db, subject_token))) {
      return 'The subject_token was already used, or is revoked. Ask the page for a new one.';
    }
    return beginAuthorization(db, installed, {
      visitor: { id: sub, role },
      scopes: narrowScopes(installed.scopes, scope),
    });
  });
  return { ...tokens, issued_token_type: `${TOKEN_TYPE}:access_token` };
};

export const GRANTS: ReadonlyMap<string, Grant> = new Map([
  ['authorization_code', redeemCode],
  ['refresh_token', refresh],
  ['urn:ietf:params:oauth:grant-type:token-exchange', exchange],
]);
