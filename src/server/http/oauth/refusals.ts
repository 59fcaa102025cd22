import type { FastifyError, FastifyReply } from 'fastify';
import { OAuthError } from '../../../platform/oauth/errors.ts';
import { ERROR_STATUS } from '../../../util/errors.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { bearerOf } from '../auth.ts';
import { explainFailure } from '../failures.ts';
import { bodyLimit } from './forms.ts';

/** A 401 names its scheme, and an error only if a token was sent (RFC 6750 §3). */
export function challengeForBearer(app: App): void {
  app.addHook('onSend', async (request, reply) => {
    if (reply.statusCode !== 401) return;
    reply.header('www-authenticate', `Bearer realm="turnpike"${bearerOf(request) ? ', error="invalid_token"' : ''}`);
  });
}

function asOAuthError(runtime: Runtime, error: FastifyError, reply: FastifyReply): OAuthError {
  if (error instanceof OAuthError) return error;
  const { code, message } = explainFailure(runtime, error, reply);
  const status = ERROR_STATUS[code];
  if (status >= 500 || status === 429) return new OAuthError('temporarily_unavailable', message, status);
  if (status === 413) return new OAuthError('invalid_request', `The body is over ${bodyLimit} bytes.`, status);
  if (status === 415) return new OAuthError('invalid_request', 'Send the body as a form or as JSON.', status);
  return new OAuthError('invalid_request', message);
}

/**
 * Sends each failure of `app`'s routes as `render` shapes it. Only refusals count against an address: behind a proxy
 * all callers share one, and a stranger must not be able to lock the others out.
 */
export function renderRefusals(
  app: App,
  runtime: Runtime,
  render: (refusal: OAuthError, reply: FastifyReply) => unknown,
): void {
  const limit = app.rateLimit(runtime.settings.limits.oauthRefusalsPerMinute);
  app.setErrorHandler<FastifyError>(async (error, request, reply) => {
    let refusal = asOAuthError(runtime, error, reply);
    if (refusal.status === 400 || refusal.status === 401) {
      await limit(request.ip, reply).catch((excess) => {
        refusal = asOAuthError(runtime, excess, reply);
      });
    }
    if (refusal.status === 503) reply.header('retry-after', 60);
    return render(refusal, reply.status(refusal.status));
  });
}
