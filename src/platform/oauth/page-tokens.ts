import type { Db } from '../../infra/store/store.ts';
import type { PageToken } from '../../protocol/apps.ts';
import type { Role } from '../../protocol/visitor.ts';
import { rfc3339 } from '../../util/time.ts';
import { appClaims, lifetimeClaims } from '../apps/token.ts';
import type { Visitor } from '../identity/visitor.ts';
import { isUnrevoked } from './consent.ts';
import type { Dependencies } from './dependencies.ts';
import { OAuthError } from './errors.ts';
import type { Installed } from './installed.ts';
import { tickets } from './tickets.ts';

const LIFETIME_SECONDS = 60;

/** A ticket for each unspent token. It names the visitor for erasure, and outlives the token for clock skew. */
const unspent = tickets<{ tenantId: string; visitor: { id: string }; epoch: number }>(
  'page token',
  5 * LIFETIME_SECONDS * 1000,
);

interface PageClaims {
  installation: string;
  sub: string;
  role: Role;
  purpose: string;
}

/** Tells an app's page who has it open. */
export async function signPageToken(
  { keys, store, publicUrl }: Dependencies,
  { id, env, app }: Installed,
  visitor: Visitor,
): Promise<PageToken> {
  const lifetime = lifetimeClaims(LIFETIME_SECONDS);
  const claims = appClaims({ issuer: publicUrl(), clientId: app.client_id, installationId: id, env, visitor });
  const token = await keys.sign({ ...claims, ...lifetime, purpose: 'session' });
  const { tenantId, epoch } = visitor;
  await unspent.put(store.db, token, { tenantId, visitor: { id: visitor.id }, epoch });
  return { token, expires_at: rfc3339(Number(lifetime.exp) * 1000) };
}

export async function readPageToken(
  { keys, publicUrl }: Dependencies,
  clientId: string,
  token: string,
): Promise<PageClaims> {
  const { createLocalJWKSet, errors, jwtVerify } = await import('jose');
  const keySet = createLocalJWKSet(await keys.jwks());
  const options = { algorithms: ['ES256'], issuer: publicUrl(), audience: clientId, clockTolerance: 5 };
  const refuse = (why: string) => new OAuthError('invalid_request', `The subject_token ${why}.`);
  const { payload } = await jwtVerify<PageClaims>(token, keySet, options).catch((error) => {
    throw refuse(error instanceof errors.JWTExpired ? 'has expired' : 'is not a token that was issued to this app');
  });
  if (payload.purpose !== 'session') throw refuse('must be a page token, whose purpose is session');
  return payload;
}

/** False if it was spent before, or its visitor has been revoked or erased. */
export async function spendPageToken(db: Db, token: string): Promise<boolean> {
  const ticket = await unspent.take(db, token);
  return ticket !== undefined && (await isUnrevoked(db, ticket));
}
