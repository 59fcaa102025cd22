import type { IncomingHttpHeaders } from 'node:http';
import type { Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import type { Dispatcher } from 'undici';
import type { JsonObject } from '../../util/json.ts';
import { Failure } from './failure.ts';
import { cutOff, unreachable } from './http-failure.ts';
import type { Operation } from './operation.ts';
import { ReplyReader } from './reply.ts';

/** How long a reply may go on after its answer. One that ends in time leaves its connection for the next request. */
const LINGER_MS = 250;

/** Both take a stream that was cut short, since what did arrive may hold the answer or a place to resume from. */
const unzip = () => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const unbrotli = () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
const DECOMPRESSORS = new Map<unknown, () => Transform>([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', unbrotli],
]);

export interface HttpRequest {
  method: 'POST' | 'GET' | 'DELETE';
  headers: Record<string, string>;
  body?: string;
  /** It carries a call, or resumes the reply to one. */
  isCall: boolean;
  /** The other idle connections are then likely to be dead too. */
  afterDeadConnection?: boolean;
  /** Takes each message, and says whether it was the answer. Absent if no answer is expected. */
  onMessage?(message: JsonObject, status: number): boolean;
  /** Called when the reply begins. */
  onStart?(): void;
}

/** One HTTP request and its reply, read straight from undici's callbacks under the operation's deadline and byte cap. */
export class HttpExchange implements Dispatcher.DispatchHandler {
  /** Zero until a reply starts. */
  status = 0;
  headers: IncomingHttpHeaders = {};
  readonly reader: ReplyReader;
  /** Why the reply did not come, or not whole. */
  failure?: Failure;

  readonly #operation: Operation;
  readonly #request: HttpRequest;
  #controller?: Dispatcher.DispatchController;
  #decompressor?: Transform;
  #resolve?: (exchange: HttpExchange) => void;
  #linger?: NodeJS.Timeout;
  #wireBytes = 0;
  #settled = false;
  #received = false;
  #abandoned = false;

  /** Rejects only at the deadline or on a stop. */
  static send(operation: Operation, request: HttpRequest): Promise<HttpExchange> {
    const exchange = new HttpExchange(operation, request);
    return operation.wait(
      () => exchange.#dispatch(),
      () => exchange.#abandon(),
    );
  }

  private constructor(operation: Operation, request: HttpRequest) {
    this.#operation = operation;
    this.#request = request;
    const onMessage = (message: JsonObject) => {
      if (!this.#settled && request.onMessage?.(message, this.status)) this.#settle();
    };
    this.reader = new ReplyReader(onMessage, { exactNumbers: request.isCall });
  }

  #dispatch(): Promise<HttpExchange> {
    const { visit, repeatable } = this.#operation;
    const { method, headers, body, afterDeadConnection } = this.#request;
    const { origin, pathname, search } = new URL(visit.server.url);
    return new Promise((resolve) => {
      this.#resolve = resolve;
      visit.egress
        .dispatcher(visit.server.reach, repeatable && !afterDeadConnection ? 'usual' : 'brief')
        .dispatch({ origin, path: pathname + search, method, headers, body, headersTimeout: 0, bodyTimeout: 0 }, this);
    });
  }

  /** undici calls this with the connection open, just before it writes the first byte. */
  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#abandoned) this.#abandon();
    else if (this.#request.isCall && this.#request.method === 'POST') this.#operation.unrefusedSends++;
  }

  onResponseStart(_: unknown, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.status = status;
    this.headers = headers;
    this.#request.onStart?.();
    // The status says all there is to know, so a body that never ends is not waited for.
    if (status < 300 ? !this.#request.onMessage : status < 400 || status === 401) this.#settle();
    if (this.#settled) return;
    this.#decompressor = DECOMPRESSORS.get(String(headers['content-encoding']).toLowerCase())?.()
      .on('data', (chunk: Buffer) => this.#read(chunk))
      .on('end', () => this.#end())
      .on('error', () => this.#fail(new Failure('unreadable', 'sent a reply that could not be decompressed')));
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#wireBytes += chunk.length;
    // Compressed input can be endless and yield nothing, so it has a bound of its own.
    if (this.#wireBytes > 2 * this.#operation.maxBytes) this.#failTooLarge();
    else if (this.#settled) return;
    else if (this.#decompressor) this.#decompressor.write(chunk);
    else this.#read(chunk);
  }

  onResponseEnd(): void {
    this.#received = true;
    clearTimeout(this.#linger);
    if (this.#decompressor && !this.#settled) this.#decompressor.end();
    else this.#end();
  }

  onResponseError(_: unknown, error: Error): void {
    if (this.#settled) return;
    this.#received = true;
    this.failure = this.#controller ? cutOff(error, this.status) : unreachable(error);
    // What did arrive may hold the whole answer.
    this.onResponseEnd();
  }

  #read(chunk: Buffer): void {
    if (this.#settled) return;
    const room = this.#operation.maxBytes - this.#operation.bytesRead;
    this.#operation.bytesRead += chunk.length;
    if (chunk.length > room) this.#failTooLarge();
    else this.reader.write(chunk);
  }

  #end(): void {
    if (!this.#settled) this.reader.end();
    this.#settle();
  }

  #failTooLarge(): void {
    this.#fail(new Failure('too_large', `sent more than the limit of ${this.#operation.maxBytes} bytes`));
  }

  #fail(failure: Failure): void {
    if (!this.#settled) this.failure = failure;
    this.#abandon();
  }

  #settle(): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#decompressor?.destroy();
    this.#resolve?.(this);
    if (!this.#received && !this.#abandoned) this.#linger = setTimeout(() => this.#abandon(), LINGER_MS).unref();
  }

  #abandon(): void {
    this.#abandoned = true;
    this.#settle();
    if (!this.#received) this.#controller?.abort(new Error('The reply is no longer wanted'));
  }
}
