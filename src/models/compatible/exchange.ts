import { StringDecoder } from 'node:string_decoder';
import type { Dispatcher } from 'undici';
import { LINGER_MS, MAX_ERROR_BYTES, MAX_RESPONSE_BYTES, oversized } from '../bounds.ts';
import { brokenReply, refusedRequest, unreachable } from '../failure.ts';
import { ChunkParser } from './chunks.ts';
import type { ReplyReader } from './reply.ts';

interface Target {
  origin: string;
  path: string;
  headers: Record<string, string>;
  apiKey: string | undefined;
}

/** Posts a request and feeds the response to `reader`, straight from the socket's callbacks. Resolves at the reply's end. */
export function exchange(
  dispatcher: Dispatcher,
  { origin, path, headers, apiKey }: Target,
  body: Buffer,
  signal: AbortSignal,
  reader: ReplyReader,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const decoder = new StringDecoder();
    const parser = new ChunkParser((chunk) => reader.read(chunk));
    let connection: Dispatcher.DispatchController | undefined;
    let refusal: { status: number; headers: Record<string, string | string[] | undefined>; text: string } | undefined;
    let hasResponse = false;
    let isClosed = false;
    let bytes = 0;
    let linger: NodeJS.Timeout | undefined;

    const release = () => {
      isClosed = true;
      clearTimeout(linger);
      signal.removeEventListener('abort', onAbort);
    };
    const hangUp = () => {
      if (isClosed) return;
      release();
      connection?.abort(new Error('The rest of the response is not needed.'));
    };
    const fail = (error: unknown) => {
      reject(error);
      hangUp();
    };
    const onAbort = () => fail(signal.reason);
    const conclude = () => {
      if (refusal) return reject(refusedRequest(refusal.status, refusal.headers, refusal.text, apiKey));
      if (parser.isDone || parser.isWhole || reader.isFinished) return resolve();
      reject(brokenReply('The stream ended with neither a finish reason nor [DONE].'));
    };
    const stopWaiting = () => {
      conclude();
      hangUp();
    };
    const onData = (data: Buffer) => {
      bytes += data.length;
      if (bytes > MAX_RESPONSE_BYTES) throw oversized('bytes');
      const text = decoder.write(data);
      if (refusal) {
        refusal.text += text;
        if (bytes > MAX_ERROR_BYTES) stopWaiting();
        return;
      }
      if (parser.isDone) return;
      parser.feed(text);
      if (parser.isDone) resolve();
      if (!isClosed && (parser.isDone || reader.isFinished)) {
        linger = linger?.refresh() ?? setTimeout(stopWaiting, LINGER_MS).unref();
      }
    };

    signal.addEventListener('abort', onAbort);
    // The step's own deadlines apply: undici's would take keep-alive comments for an answer.
    dispatcher.dispatch(
      { origin, path, method: 'POST', headers, body, headersTimeout: 0, bodyTimeout: 0 },
      {
        onRequestStart(controller) {
          connection = controller;
          if (isClosed) controller.abort(new Error('The step ended before the request left.'));
        },
        onResponseStart(_controller, status, responseHeaders) {
          hasResponse = true;
          if (status >= 300) refusal = { status, headers: responseHeaders, text: '' };
        },
        onResponseData(_controller, data) {
          try {
            onData(data);
          } catch (error) {
            fail(error);
          }
        },
        onResponseEnd() {
          if (isClosed) return;
          release();
          try {
            if (!refusal) parser.end();
            conclude();
          } catch (error) {
            // Only the usage can be lost after the finish reason.
            if (reader.isFinished) resolve();
            else reject(error);
          }
        },
        onResponseError(_controller, error) {
          if (isClosed) return;
          release();
          if (hasResponse) conclude();
          else reject(unreachable(error));
        },
      },
    );
  });
}
