import type { FastifyError, FastifyReply } from 'fastify';
import type { Refusal } from '../../platform/usage/problems.ts';
import { ERROR_STATUS, type ErrorCode, TurnpikeError } from '../../util/errors.ts';
import type { Runtime } from '../runtime.ts';

const REFUSALS: Partial<Record<ErrorCode, Refusal>> = {
  rate_limited: 'too_many_requests',
  too_many_turns: 'too_many_turns',
};

function explain(error: FastifyError, { request }: FastifyReply): TurnpikeError {
  if (error instanceof TurnpikeError) return error;
  switch (error.statusCode) {
    case 413:
      return new TurnpikeError(
        'body_too_large',
        `The body is over the limit of ${request.routeOptions.bodyLimit} bytes.`,
      );
    case 415:
      return new TurnpikeError('unsupported_media_type', 'Send the body as JSON, with Content-Type: application/json.');
    case 400:
    case 414:
      return new TurnpikeError('malformed_request', 'The path or the body of the request could not be read.');
    default:
      return new TurnpikeError('internal_error', 'Something went wrong. Try again.');
  }
}

/** What is unexpected is logged, and never shown. A visitor who meets a limit is counted for their tenant. */
export function explainFailure(runtime: Runtime, error: FastifyError, reply: FastifyReply): TurnpikeError {
  const failure = explain(error, reply);
  if (failure.code === 'internal_error' || failure.code === 'store_unavailable') {
    runtime.log.error({ err: error, route: reply.request.routeOptions.url }, 'a request failed');
  }
  const [reason, { visitor }] = [REFUSALS[failure.code], reply.request];
  if (reason && visitor) runtime.meter.refused(visitor.tenantId, reason);
  return failure;
}

/** Every failure leaves as `{code, message, details?}`. */
export function sendFailure(runtime: Runtime, error: FastifyError, reply: FastifyReply): void {
  const { code, message, details } = explainFailure(runtime, error, reply);
  reply.status(ERROR_STATUS[code]).send({ code, message, details });
}
