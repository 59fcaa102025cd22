/** An app takes a 400 or 401 on refresh for an uninstall, so a temporary failure has another status. */
const STATUS = {
  invalid_request: 400,
  invalid_grant: 400,
  invalid_scope: 400,
  unsupported_grant_type: 400,
  unsupported_response_type: 400,
  invalid_client: 401,
  invalid_token: 401,
  access_denied: 403,
  temporarily_unavailable: 503,
} as const;

/** A refusal in OAuth's terms (RFC 6749 §5.2). Its message is safe to show. */
export class OAuthError extends Error {
  override readonly name = 'OAuthError';
  readonly code: keyof typeof STATUS;
  readonly status: number;

  constructor(code: keyof typeof STATUS, message: string, status: number = STATUS[code]) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

/** A description is printable ASCII, without the double quote and the backslash (RFC 6749 §5.2). */
export function errorFields({ code, message }: { code: string; message: string }) {
  return { error: code, error_description: message.replaceAll('"', "'").replace(/[^ -[\]-~]/g, '?') };
}
