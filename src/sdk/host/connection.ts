import { isObject, type JsonObject, parseJson } from '../../util/json.ts';

const DEFAULT_TIMEOUT_MS = 30_000;

export interface HostClientOptions {
  /** Where this backend reaches Turnpike. */
  url: string;
  /** Turnpike's `TURNPIKE_HOST_API_KEY`. Never send it to a browser. */
  hostKey: string;
  /** For a whole request, with its reply. Default: 30,000. */
  timeoutMs?: number;
  fetch?: typeof fetch;
}

/** Turnpike refused a request, or gave no usable answer. */
export class HostError extends Error {
  override readonly name = 'HostError';
  /** The HTTP status, or 0 if no whole reply came. */
  readonly status: number;
  /** The API's code, or one of the client's own: `timeout`, `unreachable`, `redirect` or `unexpected_reply`. */
  readonly code: string;
  readonly details?: JsonObject;

  constructor(status: number, code: string, message: string, more: { details?: JsonObject; cause?: unknown } = {}) {
    super(message, more);
    this.status = status;
    this.code = code;
    this.details = more.details;
  }
}

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Send {
  <Reply = void>(method: Method, path: string, body?: object, timeoutMs?: number): Promise<Reply>;
  /** The text of a reply in JSON Lines, as it arrives. */
  stream(path: string, timeoutMs: number): AsyncGenerator<string>;
}

export function connect(options: HostClientOptions): Send {
  const { fetch = globalThis.fetch } = options;
  const base = baseUrl('url', options.url);
  const hostKey = String(options.hostKey ?? '').trim();
  // Checked here because fetch would quote a bad header in its error.
  if (!/^[\x21-\x7e]+$/.test(hostKey)) {
    throw new TypeError('turnpike/host: "hostKey" must be set to the host key, which has no spaces.');
  }

  function prepare(method: Method, path: string, body: object | undefined, timeoutMs: number) {
    const request: RequestInit = {
      method,
      headers: { authorization: `Bearer ${hostKey}`, ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(timeoutMs),
    };
    const toHostError = (cause: unknown) => {
      if (cause instanceof HostError) return cause;
      return request.signal?.aborted
        ? new HostError(0, 'timeout', `Turnpike did not answer within ${timeoutMs} ms.`, { cause })
        : new HostError(0, 'unreachable', `Turnpike could not be reached at ${base}.`, { cause });
    };
    return { open: () => fetch(base + path, request), toHostError };
  }

  async function send(
    method: Method,
    path: string,
    body?: object,
    timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
  ) {
    const { open, toHostError } = prepare(method, path, body, timeoutMs);
    try {
      const response = await open();
      return readReply(response, await response.text()) as never;
    } catch (cause) {
      throw toHostError(cause);
    }
  }

  async function* stream(path: string, timeoutMs: number): AsyncGenerator<string> {
    const { open, toHostError } = prepare('GET', path, undefined, timeoutMs);
    try {
      const response = await open();
      const isLines = response.ok && response.headers.get('content-type')?.startsWith('application/x-ndjson');
      if (isLines && response.body) yield* response.body.pipeThrough(new TextDecoderStream());
      else readReply(response, await response.text());
    } catch (cause) {
      throw toHostError(cause);
    }
  }
  return Object.assign(send, { stream });
}

function readReply({ ok, status }: Response, text: string): JsonObject | undefined {
  if (status === 204) return undefined;
  if (status >= 300 && status < 400) {
    throw new HostError(
      status,
      'redirect',
      'The reply is a redirect, which is never followed. Set "url" to its target.',
    );
  }
  const reply = parseJson(text);
  if (ok && isObject(reply)) return reply;
  const { code, message, details } = isObject(reply) ? reply : ({} as JsonObject);
  if (typeof code === 'string' && typeof message === 'string') {
    throw new HostError(status, code, message, isObject(details) ? { details } : {});
  }
  throw new HostError(status, 'unexpected_reply', `The reply (HTTP ${status}) is not Turnpike's. Check "url".`);
}

/** Normalizes Turnpike's URL: no trailing slash, but any path that it is mounted under is kept. */
function baseUrl(option: string, text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new TypeError(`turnpike/host: "${option}" must be an http or https URL with no credentials or query.`);
  }
  return url.origin + url.pathname.replace(/\/$/, '');
}

/** A path in the platform API: api`/apps/${id}`. Each value stays within its own segment. */
export function api(literals: TemplateStringsArray, ...ids: string[]): string {
  return `/api/v1${String.raw(literals, ...ids.map(segment))}`;
}

/** URLs resolve "." and ".." even when escaped, and an empty id would name the whole collection. */
export function segment(id: string): string {
  if (typeof id !== 'string' || /^\.{0,2}$/.test(id.trim())) {
    throw new TypeError(
      `turnpike/host: an id must be a string other than "", "." and "..", not ${JSON.stringify(id)}.`,
    );
  }
  return encodeURIComponent(id);
}

/** With `if_unchanged`, a change is refused as `edit_conflict` unless those fields still have those values. */
export interface Guarded {
  if_unchanged?: Record<string, unknown>;
}
