import { request } from '../../infra/egress/clients.ts';
import { type Egress, EgressError, type Reach } from '../../infra/egress/index.ts';
import { readStart } from '../../infra/egress/response.ts';
import { untilAborted } from '../../util/abort.ts';

const REPLY_BYTES = 64 * 1024;

export interface Address {
  url: string;
  reach: Reach;
  headers: Record<string, string>;
}

/** `failure` completes a sentence that starts with the recipient, and names no address. */
export type PostOutcome = { status: number; text: string; failure?: string } | { status: 0; failure: string };

/** Posts JSON through `Egress`, and reads the start of the reply. Never rejects. */
export async function postJson(
  egress: Egress,
  { url, reach, headers }: Address,
  body: string,
  signal: AbortSignal,
): Promise<PostOutcome> {
  try {
    const sent = request(url, {
      method: 'POST',
      body,
      signal,
      dispatcher: egress.dispatcher(reach, 'brief'),
      headers: { 'content-type': 'application/json', 'user-agent': 'turnpike', ...headers },
    });
    // undici heeds a signal only once the connection is open.
    const reply = await untilAborted(sent, signal);
    const status = reply.statusCode;
    const text = await readStart(reply.body, REPLY_BYTES);
    return { status, text, failure: status < 300 ? undefined : `answered HTTP ${status}` };
  } catch (error) {
    return { status: 0, failure: whyUnanswered(error, signal) };
  }
}

export function whyUnanswered(error: unknown, signal: AbortSignal): string {
  if (error instanceof EgressError) return `may not be contacted, since ${error.message}`;
  const { code, name } = error as NodeJS.ErrnoException;
  return signal.aborted ? 'did not answer in time' : `could not be reached (${code ?? name})`;
}
