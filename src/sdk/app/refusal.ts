const STATUS = {
  missing_token: 401,
  invalid_token: 401,
  unknown_key: 401,
  expired_token: 401,
  wrong_issuer: 401,
  wrong_audience: 401,
  wrong_purpose: 401,
  wrong_environment: 401,
  wrong_call: 401,
  not_installed: 403,
  malformed_body: 400,
  body_too_large: 413,
  keys_unavailable: 503,
} as const;

export type RefusalCode = keyof typeof STATUS;

/** Why a request may not reach a tool. Answer with `status`. The message is safe to send. */
export class RequestRefused extends Error {
  override readonly name = 'RequestRefused';
  readonly code: RefusalCode;
  readonly status: number;

  constructor(code: RefusalCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.status = STATUS[code];
  }
}
