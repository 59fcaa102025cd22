import type { Dispatcher } from 'undici';
import { ResponseStream, ResponseTooLarge } from '../../infra/egress/response.ts';
import { LINGER_MS, MAX_ERROR_BYTES, MAX_RESPONSE_BYTES, oversized } from '../bounds.ts';
import { brokenReply, refusedRequest, unreachable, unusableReply } from '../failure.ts';
import { ChunkParser } from './chunks.ts';
import type { ReplyReader } from './reply.ts';

const NOT_A_REPLY = 'The response is neither events nor JSON. Check the base URL.';

interface Target {
  origin: string;
  path: string;
  headers: Record<string, string>;
  secrets: readonly string[];
}

/** Posts a request and feeds the response to `reader`. Resolves at the reply's end. */
export function exchange(
  dispatcher: Dispatcher,
  { origin, path, headers, secrets }: Target,
  body: Buffer,
  signal: AbortSignal,
  reader: ReplyReader,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const decoder = new TextDecoder();
    const parser = new ChunkParser((chunk) => reader.read(chunk));
    const response = new ResponseStream(MAX_RESPONSE_BYTES, { onData, onEnd });
    const onAbort = () => fail(signal.reason);
    let errorText = '';

    function fail(error: unknown): void {
      reject(error);
      response.abort();
    }

    function onData(data: Buffer): void {
      if (response.status >= 300) {
        errorText += decoder.decode(data, { stream: true });
        if (response.bytes > MAX_ERROR_BYTES) response.abort();
      } else if (!parser.isDone) {
        try {
          parser.feed(decoder.decode(data, { stream: true }));
        } catch (error) {
          fail(error);
        }
        if (parser.isDone) resolve();
        if (parser.isDone || reader.isFinished) response.abortAfter(LINGER_MS);
      }
    }

    function onEnd(error?: Error): void {
      signal.removeEventListener('abort', onAbort);
      const { status } = response;
      try {
        if (status === 0) throw unreachable(error);
        if (status >= 300) throw refusedRequest(status, response.headers, errorText, secrets);
        if (error instanceof ResponseTooLarge) throw oversized('bytes');
        if (!error) parser.end();
        if (parser.isDone || parser.isWhole || reader.isFinished) resolve();
        else if (!error && response.bytes > 0 && !parser.hasEvents) throw unusableReply(NOT_A_REPLY);
        else throw brokenReply('The stream ended with neither a finish reason nor [DONE].');
      } catch (failure) {
        // A malformed last event that follows the finish reason can cost only the usage.
        if (!error && reader.isFinished) resolve();
        else reject(failure);
      }
    }

    signal.addEventListener('abort', onAbort);
    response.send(dispatcher, { origin, path, method: 'POST', headers, body });
  });
}
