import { nodeHttp } from '../../infra/egress/clients.ts';
import { EgressError } from '../../infra/egress/index.ts';
import type { ResponseStream } from '../../infra/egress/response.ts';
import { Failure, type RpcError } from './failure.ts';

const SHORTEST_PAUSE_MS = 1_000;

interface FinishedExchange {
  response: ResponseStream;
  reader: { preview: string };
  failure?: Failure;
}

/** Why a reply from `url` holds no result. */
export function failureOf(
  { response, reader, failure }: FinishedExchange,
  rpc: RpcError | undefined,
  url: string,
): Failure {
  const { status, headers } = response;
  const pauseMs = status === 429 || status === 503 ? retryAfterMs(headers['retry-after']) : undefined;
  const details = { status, rpc, body: reader.preview, retryAfterMs: pauseMs };
  const answered = `answered HTTP ${status}${pauseMs ? `, and asks for a pause of ${Math.ceil(pauseMs / 1000)} s` : ''}`;
  if (status === 401 || status === 403) {
    return new Failure('unauthorized', `refused the authorization it was sent (HTTP ${status})`, details);
  }
  if (status >= 300 && status <= 399) {
    const location = redirectTarget(headers.location, url);
    const message = `answered with a redirect (HTTP ${status}), which is never followed; the log says where it pointed`;
    return new Failure('redirect', message, { status, location });
  }
  // Proxies also answer 408 and 499 when the server behind them is slow.
  if (status >= 500 || status === 408 || status === 499) {
    return new Failure('server_error', answered, details);
  }
  if (status >= 400) return new Failure('refused', answered, details);
  if (rpc) return new Failure('refused', `answered with an error${rpc.code ? ` (code ${rpc.code})` : ''}`, details);
  return failure ?? new Failure('unreadable', `sent a reply with no answer in it (HTTP ${status})`, details);
}

/** Where a redirect points, without credentials, query or fragment. */
function redirectTarget(location: string | undefined, base: string): string | undefined {
  if (!location || !URL.canParse(location, base)) return undefined;
  const { origin, pathname } = new URL(location, base);
  return origin + pathname;
}

/** Errors from the network name hosts and addresses, so only their code is kept. */
export function unreachable(error: Error): Failure {
  if (error instanceof EgressError) return new Failure('unreachable', `may not be contacted, since ${error.message}`);
  const code = 'code' in error ? error.code : error.name;
  if (code === 'UND_ERR_INVALID_ARG') {
    return new Failure('no_credentials', 'was sent nothing, since a token or header for it is not valid in HTTP');
  }
  return new Failure('unreachable', `could not be reached (${code})`);
}

/** The failure of a connection that broke after the request was sent. */
export function cutOff(error: NodeJS.ErrnoException, status: number): Failure {
  if (error.code === 'UND_ERR_HEADERS_OVERFLOW') {
    return new Failure('unreadable', `sent more than the limit of ${nodeHttp.maxHeaderSize} bytes of headers`);
  }
  if (error.name === 'HTTPParserError' && status === 0) {
    return new Failure('unreadable', 'sent a reply that is not valid HTTP/1.1');
  }
  return new Failure('dropped', 'closed the connection before answering');
}

/** The header holds seconds or a date. */
function retryAfterMs(header = ''): number | undefined {
  const ms = /^\d{1,9}$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, SHORTEST_PAUSE_MS);
}
