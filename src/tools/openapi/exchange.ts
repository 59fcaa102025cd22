import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { ResponseStream, ResponseTooLarge } from '../../infra/egress/response.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import { Failure } from '../mcp/failure.ts';
import { cutOff, unreachable } from '../mcp/http-failure.ts';

/** What came of one request. */
export interface Exchange {
  /** Whether any of the request can have reached the API. */
  sent: boolean;
  /** Zero if no reply began. */
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
  /** Why the reply is not whole. */
  failure?: Failure;
}

/** Sends one request, and reads its reply within the limits. Never rejects. */
export function exchange(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions,
  { callBytes, callTimeoutMs }: SourceLimits,
  signal?: AbortSignal,
): Promise<Exchange> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    const response = new ResponseStream(callBytes, {
      onData: (chunk) => chunks.push(chunk),
      onEnd(error) {
        clearTimeout(deadline);
        signal?.removeEventListener('abort', stop);
        const { sent, status, headers } = response;
        resolve({ sent, status, headers, body: Buffer.concat(chunks), failure: error && failureOf(error) });
      },
    });

    function failureOf(error: Error): Failure {
      if (error instanceof Failure) return error;
      if (error instanceof ResponseTooLarge) return new Failure('too_large', `sent more than ${callBytes} bytes`);
      return response.sent ? cutOff(error, response.status) : unreachable(error);
    }
    const stop = () => response.abort(new Failure('stopped', 'was not waited for, since the turn was stopped'));
    const giveUp = () => response.abort(new Failure('timeout', `did not answer within ${callTimeoutMs / 1000} s`));
    const deadline = setTimeout(giveUp, callTimeoutMs);
    if (signal?.aborted) return stop();
    signal?.addEventListener('abort', stop);
    response.send(dispatcher, request);
  });
}
