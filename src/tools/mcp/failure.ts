import type { Json } from '../../util/json.ts';

type FailureCode =
  | 'no_credentials'
  | 'unreachable'
  | 'redirect'
  | 'unauthorized'
  | 'refused'
  | 'server_error'
  | 'dropped'
  | 'timeout'
  | 'stopped'
  | 'too_large'
  | 'question'
  | 'unreadable';

export interface RpcError {
  code?: number;
  message: string;
  data?: Json;
  /** Whether the error has the request's id. If so it comes from the server's handler, not from a proxy. */
  hasRequestId: boolean;
}

type FailureDetails = Pick<Failure, 'status' | 'rpc' | 'body' | 'location' | 'retryAfterMs'>;

/** Why a request got no result. The message follows the server's name, and never quotes the server. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly code: FailureCode;
  readonly status?: number;
  readonly rpc?: RpcError;
  /** The start of the reply. Never shown or logged. */
  readonly body?: string;
  /** Where a redirect pointed. For the operator and the server's developer only. */
  readonly location?: string;
  readonly retryAfterMs?: number;
  /** The message of `rpc`, with our secrets taken out. For whoever runs the server. */
  said?: string;

  constructor(code: FailureCode, message: string, details: FailureDetails = {}) {
    super(message);
    Object.assign(this, details);
    this.code = code;
  }
}

/** The message of an unforeseen error might hold a URL, so only its kind is kept. */
export function asFailure(error: unknown): Failure {
  if (error instanceof Failure) return error;
  return new Failure('unreadable', `could not be used (${error instanceof Error ? error.name : typeof error})`);
}

export const RPC = {
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** Only in 2025-11-25: the visitor must visit a page before the call can succeed. */
export const LINK_REQUIRED = -32042;
