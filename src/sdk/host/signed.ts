import type { IncomingHttpHeaders } from 'node:http';
import type { FeedbackEvent } from '../../platform/conversations/feedback.ts';
import { sameSecret } from '../../platform/identity/keyring.ts';
import { hostSignature } from '../../platform/outbox/host-signature.ts';
import type { AuthorityRequest } from '../../platform/tasks/authority.ts';
import type { RunEvent } from '../../platform/tasks/finish.ts';
import { HostError } from './connection.ts';

const TOLERANCE_SECONDS = 300;

export type SignedRequest = RunEvent | FeedbackEvent | AuthorityRequest;

/** Checks that a webhook or an authority callback is Turnpike's and recent, and parses it. Otherwise it throws. */
export function verifySigned(
  hostKey: string,
  rawBody: string | Uint8Array,
  headers: Headers | IncomingHttpHeaders,
): SignedRequest {
  if (typeof rawBody !== 'string' && !(rawBody instanceof Uint8Array)) {
    throw new TypeError('turnpike/host: verify needs the body as it arrived, before any JSON parser has read it.');
  }
  const header = (name: string) => String((headers instanceof Headers ? headers.get(name) : headers[name]) ?? '');
  const timestamp = header('webhook-timestamp');
  const expected = hostSignature(hostKey.trim(), header('webhook-id'), timestamp, rawBody);
  if (!sameSecret(header('webhook-signature'), expected)) {
    throw new HostError(401, 'bad_signature', 'The request was not signed with this host key.');
  }
  if (Math.abs(Date.now() / 1000 - Number(timestamp)) > TOLERANCE_SECONDS) {
    throw new HostError(401, 'stale_signature', 'The request was signed over 5 minutes from now. Check the clocks.');
  }
  return JSON.parse(Buffer.from(rawBody).toString());
}
