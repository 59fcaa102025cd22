// The official client's OAuth steps, and the one way by which their requests leave.
import type { FetchLike } from '@modelcontextprotocol/client';
import { request } from '../../infra/egress/clients.ts';
import { type Egress, EgressError, type Reach } from '../../infra/egress/index.ts';
import { readStart } from '../../infra/egress/response.ts';
import { untilAborted } from '../../util/abort.ts';
import { TurnpikeError } from '../../util/errors.ts';

/** Public addresses over https, and the ranges in `unsafeDevAppNetworks`. */
export const CONNECTOR_REACH: Reach = 'development';

const REPLY_BYTES = 128 * 1024;
const TIMEOUT_MS = 10_000;

export const loadOAuthClient = () => import('@modelcontextprotocol/client');

/** `problem` completes a sentence that starts with the service's name. It holds none of the service's own words. */
export function signInFailed(name: string, problem: string, cause?: unknown): TurnpikeError {
  return new TurnpikeError('sign_in_failed', `${name} ${problem}.`, { cause });
}

/** No usable answer came, so the request says nothing about the credentials in it. */
export class Unanswered extends Error {}

/** A `fetch` that goes through the egress door, within a deadline and a size. */
export function fetchThrough(egress: Egress, timeoutMs: number = TIMEOUT_MS): FetchLike {
  return async (url, { method = 'GET', headers, body } = {}) => {
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      const sent = request(url, {
        method,
        signal,
        body: body?.toString(),
        dispatcher: egress.dispatcher(CONNECTOR_REACH, 'brief'),
        headers: { 'user-agent': 'turnpike', ...Object.fromEntries(new Headers(headers)) },
      });
      // undici heeds a signal only once the connection is open.
      const { statusCode: status, headers: received, body: stream } = await untilAborted(sent, signal);
      const text = await readStart(stream, REPLY_BYTES);
      if (status === 429 || (status >= 500 && method === 'POST')) throw new Unanswered(`answered HTTP ${status}`);
      return new Response(text || null, {
        status,
        headers: received.location ? { location: `${received.location}` } : {},
      });
    } catch (error) {
      if (error instanceof Unanswered) throw error;
      if (error instanceof EgressError) throw new Unanswered(`may not be contacted, since ${error.message}`);
      const { code, name } = error as NodeJS.ErrnoException;
      throw new Unanswered(signal.aborted ? 'did not answer in time' : `could not be reached (${code ?? name})`);
    }
  };
}

/** The `error` of a provider's refusal, if it is a plain code. */
export function oauthCodeOf(error: unknown): string | undefined {
  const { name, code } = Object(error);
  return name === 'OAuthError' && code !== 'server_error' && /^\w{1,64}$/.test(code) ? code : undefined;
}

/** Runs a step, and words its failure. The library's messages quote replies, which may hold tokens. */
export async function step<T>(name: string, refusal: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof TurnpikeError) throw error;
    if (error instanceof Unanswered) throw signInFailed(`The sign-in service of ${name}`, error.message);
    const code = oauthCodeOf(error);
    throw signInFailed(name, code ? `${refusal} (${code})` : refusal);
  }
}
