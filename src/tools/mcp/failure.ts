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
  /** It carries the request's id, so it comes from the server's handler and not from a layer before it. */
  addressed: boolean;
}

interface Facts {
  status?: number;
  rpc?: RpcError;
  /** The start of the reply. Never shown or logged. */
  body?: string;
  /** Where a redirect pointed. For the operator only. */
  location?: string;
  /** From `Retry-After`. */
  retryAfterMs?: number;
}

/** Why a request got no result. The message is ours alone, and completes a sentence that starts with the server. */
export class Failure extends Error {
  override readonly name = 'Failure';
  readonly code: FailureCode;
  readonly status?: number;
  readonly rpc?: RpcError;
  readonly body?: string;
  readonly location?: string;
  readonly retryAfterMs?: number;

  constructor(code: FailureCode, message: string, facts: Facts = {}) {
    super(message);
    this.code = code;
    this.status = facts.status;
    this.rpc = facts.rpc;
    this.body = facts.body;
    this.location = facts.location;
    this.retryAfterMs = facts.retryAfterMs;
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
