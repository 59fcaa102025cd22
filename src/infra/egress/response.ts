import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';

export class ResponseTooLarge extends Error {}

interface Listener {
  /** The connection is open, and the first byte of the request is about to be written. */
  onSend?(): void;
  onHeaders?(): void;
  onData(chunk: Buffer): void;
  /** Called once, last of all. Without an error, the whole response has arrived. */
  onEnd(error?: Error): void;
}

/**
 * Reads one response of at most `maxBytes` straight from undici's callbacks, so a chunk costs no promise and no stream.
 * The caller keeps the deadline: undici's own would take a keep-alive comment for an answer.
 */
export class ResponseStream implements Dispatcher.DispatchHandler {
  /** Zero until the headers arrive. */
  status = 0;
  headers: IncomingHttpHeaders = {};
  bytes = 0;

  readonly #maxBytes: number;
  readonly #listener: Listener;
  #controller?: Dispatcher.DispatchController;
  #abortTimer?: NodeJS.Timeout;
  #ended = false;

  constructor(maxBytes: number, listener: Listener) {
    this.#maxBytes = maxBytes;
    this.#listener = listener;
  }

  /** Whether any of the request can have reached the server. */
  get sent(): boolean {
    return this.#controller !== undefined;
  }

  send(dispatcher: Dispatcher, request: Dispatcher.DispatchOptions): void {
    dispatcher.dispatch({ ...request, headersTimeout: 0, bodyTimeout: 0 }, this);
  }

  /** Closes the connection, unless the response has ended. A request that has not left yet never does. */
  abort(reason = new Error('The rest of the response is not needed.')): void {
    if (this.#ended) return;
    this.#end(reason);
    this.#controller?.abort(reason);
  }

  /** Gives the response this much longer to end, which keeps its connection for reuse. Each call restarts the wait. */
  abortAfter(ms: number): void {
    if (!this.#ended) this.#abortTimer = this.#abortTimer?.refresh() ?? setTimeout(() => this.abort(), ms).unref();
  }

  /** Reads no more until `resume`, so the rest stays with the sender. */
  pause(): void {
    if (!this.#ended) this.#controller?.pause();
  }

  resume(): void {
    if (!this.#ended) this.#controller?.resume();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#ended) controller.abort(new Error('The request was aborted before it left.'));
    else this.#listener.onSend?.();
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.status = status;
    this.headers = headers;
    this.#listener.onHeaders?.();
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.bytes > this.#maxBytes) this.abort(new ResponseTooLarge());
    else if (!this.#ended) this.#listener.onData(chunk);
  }

  onResponseEnd(): void {
    this.#end();
  }

  onResponseError(_: unknown, error: Error): void {
    this.#end(error);
  }

  #end(error?: Error): void {
    if (this.#ended) return;
    this.#ended = true;
    clearTimeout(this.#abortTimer);
    this.#listener.onEnd(error);
  }
}

/** Reads a body as text, and stops at the chunk that passes `maxBytes`. */
export async function readStart(body: AsyncIterable<Buffer>, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBytes) break;
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
