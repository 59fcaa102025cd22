import { randomUUID } from 'node:crypto';
import type { SourceLimits } from '../../../infra/limits.ts';
import type { McpClient } from '../../../tools/mcp/index.ts';
import { type Listing, type Source, SourceError } from '../../../tools/source.ts';
import type { JsonObject } from '../../../util/json.ts';
import { appServer } from '../source.ts';
import { type AppIdentity, appClaims } from '../token.ts';

/** The server to check, and the platform that it is checked as. */
export interface CheckTarget {
  mcp: McpClient;
  url: string;
  /** The prefix of the app's tools. */
  slug: string;
  /** The identity in the check's valid tokens. Its `env` decides which addresses the egress door allows. */
  identity: AppIdentity;
  sign(claims: JsonObject): Promise<string>;
  /** Says which settings the server needs to accept these tokens. */
  tokenAdvice: string[];
  limits: SourceLimits;
}

/** Makes the token for one request, if any, from the claims of a good one. `sent` requests came before it. */
export type TokenMaker = (claims: JsonObject, sent: number) => Promise<string | undefined> | undefined;

export type Attempt = { requests: number; tookMs: number } & (
  | { listing: Listing; error?: undefined }
  | { listing?: undefined; error: SourceError }
);

/** The server as a turn would reach it, though sharing no session, cached list or skip with any. */
export function reach(subject: CheckTarget, makeToken: TokenMaker) {
  const { mcp, url, slug, identity, limits } = subject;
  const sent = { requests: 0, firstAt: performance.now() };
  const source = mcp.source({
    ...appServer({ sourceId: `doctor:${identity.clientId}`, name: 'The server', slug, env: identity.env }, url, limits),
    scope: randomUUID(),
    async headers(call): Promise<Record<string, string>> {
      // The client's own start-up comes before this, and is not the server's time.
      if (sent.requests === 0) sent.firstAt = performance.now();
      const token = await makeToken(appClaims(identity, call), sent.requests++);
      return token === undefined ? {} : { authorization: `Bearer ${token}` };
    },
  }) as Required<Pick<Source, 'list' | 'call'>>;
  return { source, measure: () => ({ requests: sent.requests, tookMs: performance.now() - sent.firstAt }) };
}

export async function tryListing(subject: CheckTarget, makeToken: TokenMaker): Promise<Attempt> {
  const { source, measure } = reach(subject, makeToken);
  try {
    const listing = await source.list({ signal: new AbortController().signal, fresh: true });
    return { listing, ...measure() };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return { error, ...measure() };
  }
}

/** Signs the claims as they are. */
export const goodToken =
  ({ sign }: CheckTarget): TokenMaker =>
  (claims) =>
    sign(claims);
