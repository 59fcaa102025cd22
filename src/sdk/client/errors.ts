import type { TurnEvent } from '../../protocol/events.ts';
import type { FileProblemCode } from '../../protocol/files.ts';

/** The server's codes, and three that only a client can know. */
export type ClientErrorCode =
  Extract<TurnEvent, { type: 'error' }>['code'] | 'connection_lost' | 'visitor_changed' | 'client_error';

export class ClientError extends Error {
  override readonly name = 'ClientError';
  readonly code: ClientErrorCode;
  /** The HTTP status, if the server answered with a refusal. */
  readonly status?: number;
  readonly retryAfterSeconds?: number;
  /** Why `attach` could not read a file. */
  readonly fileProblem?: FileProblemCode;

  constructor(
    code: ClientErrorCode,
    message: string,
    facts: { status?: number; retryAfterSeconds?: number; fileProblem?: FileProblemCode; cause?: unknown } = {},
  ) {
    super(message, { cause: facts.cause });
    this.code = code;
    this.status = facts.status;
    this.retryAfterSeconds = facts.retryAfterSeconds;
    this.fileProblem = facts.fileProblem;
  }
}

export const connectionLost = (cause?: unknown): ClientError =>
  new ClientError('connection_lost', 'The assistant could not be reached. Check the connection.', { cause });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** An error that is not a `ClientError` came from the host's own code, such as its `context` function. */
export const asClientError = (cause: unknown): ClientError =>
  cause instanceof ClientError ? cause : new ClientError('client_error', messageOf(cause), { cause });

/** Whether a retry may succeed. */
export function isTransient(error: unknown): error is ClientError {
  if (!(error instanceof ClientError)) return false;
  return error.code === 'connection_lost' || error.status === 429 || (error.status ?? 0) >= 500;
}

function refusalIn(text: string): { code?: ClientErrorCode; message?: string } {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}

/** An error response from a proxy has no Turnpike code, so the code is derived from its status. */
export function errorFromResponse({ status, headers }: Response, text: string): ClientError {
  const body = refusalIn(text);
  const code = status === 429 ? 'rate_limited' : status > 500 ? 'connection_lost' : 'internal_error';
  return new ClientError(body.code ?? code, body.message ?? `The server answered with status ${status}.`, {
    status,
    retryAfterSeconds: Number(headers.get('retry-after')) || undefined,
  });
}
