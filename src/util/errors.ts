import type { JsonObject } from './json.ts';

/** Every code that the API answers with, and its HTTP status. */
export const ERROR_STATUS = {
  malformed_json: 400,
  malformed_request: 400,
  invalid_report: 400,
  unauthorized: 401,
  forbidden: 403,
  visitor_revoked: 403,
  visitor_left: 403,
  no_recent_mint: 403,
  policy_gone: 403,
  tenant_suspended: 403,
  decision_not_offered: 403,
  app_unavailable: 403,
  not_found: 404,
  not_installed: 404,
  chat_busy: 409,
  unknown_approval: 409,
  unknown_question: 409,
  unknown_sign_in: 409,
  slug_taken: 409,
  app_changed: 409,
  edit_conflict: 409,
  app_not_installable: 409,
  body_too_large: 413,
  unsupported_media_type: 415,
  invalid_request: 422,
  unknown_model: 422,
  too_many_tasks: 422,
  sign_in_failed: 422,
  rate_limited: 429,
  too_many_turns: 429,
  budget_exceeded: 429,
  invalid_setting: 500,
  internal_error: 500,
  hook_failed: 500,
  run_interrupted: 500,
  authority_unavailable: 502,
  step_failed: 502,
  view_unavailable: 502,
  store_unavailable: 503,
  shutting_down: 503,
  run_timeout: 504,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A refusal whose message is safe to show: it says what was found and what to change. */
export class TurnpikeError extends Error {
  override readonly name = 'TurnpikeError';
  readonly code: ErrorCode;
  readonly details?: JsonObject;

  constructor(code: ErrorCode, message: string, options: { details?: JsonObject; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.code = code;
    this.details = options.details;
  }
}

export const notFound = (what: string): TurnpikeError => new TurnpikeError('not_found', `There is no such ${what}.`);

export function storeUnavailable(cause: unknown): TurnpikeError {
  return new TurnpikeError('store_unavailable', 'The database is not available. Try again shortly.', { cause });
}
