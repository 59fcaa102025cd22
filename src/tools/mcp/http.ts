import type { Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';
import { ResponseStream, ResponseTooLarge } from '../../infra/egress/response.ts';
import { ByteBudget, type Claim } from '../../util/byte-budget.ts';
import type { JsonObject } from '../../util/json.ts';
import { Failure } from './failure.ts';
import { cutOff, unreachable } from './http-failure.ts';
import type { Operation } from './operation.ts';
import { ReplyReader } from './reply.ts';

/** How long a reply may go on after its answer. One that ends in time leaves its connection for the next request. */
const LINGER_MS = 250;

/** For all the replies that are being read. It is the process's, as the heap is. Parsing one takes several times its size. */
const REPLIES_IN_MEMORY = new ByteBudget(32 * 1024 * 1024);

/** Both decompressors accept truncated input, since the part that arrived may hold the answer or an event id. */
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
  /** Whether the request is a `tools/call`, or resumes the reply to one. */
  isCall: boolean;
  /** Set on a retry after a dead connection. It avoids the other idle connections, which are likely to be dead too. */
  afterDeadConnection?: boolean;
  /** Takes each message, and says whether it was the answer. Absent if no answer is expected. */
  onMessage?(message: JsonObject, status: number): boolean;
  /** Called when the reply begins. */
  onStart?(): void;
}

/** One HTTP request and its reply, under the operation's deadline and byte limit. */
export class HttpExchange {
  readonly response: ResponseStream;
  readonly reader: ReplyReader;
  /** Why the reply did not arrive, or arrived only in part. */
  failure?: Failure;

  readonly #operation: Operation;
  readonly #request: HttpRequest;
  readonly #claim: Claim;
  /** Of the message that is being read. */
  #bytesHeld = 0;
  #decompressor?: Transform;
  #resolve?: (exchange: HttpExchange) => void;
  #settled = false;

  /** Rejects only at the deadline or on a stop. */
  static send(operation: Operation, request: HttpRequest): Promise<HttpExchange> {
    const exchange = new HttpExchange(operation, request);
    return operation.wait(
      () => exchange.#dispatch(),
      () => exchange.#abort(),
    );
  }

  private constructor(operation: Operation, request: HttpRequest) {
    this.#operation = operation;
    this.#request = request;
    this.#claim = REPLIES_IN_MEMORY.claim(new URL(operation.context.server.url).origin);
    const onMessage = (message: JsonObject) => {
      this.#bytesHeld = 0;
      if (!this.#settled && request.onMessage?.(message, this.status)) this.#settle();
    };
    this.reader = new ReplyReader(onMessage, { exactNumbers: request.isCall });
    // Compressed input can be endless and yield nothing, so the bytes on the wire have a limit of their own.
    this.response = new ResponseStream(2 * operation.maxBytes, {
      onSend: () => {
        if (request.isCall && request.method === 'POST') operation.unrefusedSends++;
      },
      onHeaders: () => this.#onHeaders(),
      onData: (chunk) => (this.#decompressor && !this.#settled ? this.#decompressor.write(chunk) : this.#read(chunk)),
      onEnd: (error) => this.#onEnd(error),
    });
  }

  /** Zero if no reply began. */
  get status(): number {
    return this.response.status;
  }

  #dispatch(): Promise<HttpExchange> {
    const { context, repeatable } = this.#operation;
    const { method, headers, body, afterDeadConnection } = this.#request;
    const { origin, pathname, search } = new URL(context.server.url);
    const keepAlive = repeatable && !afterDeadConnection ? 'usual' : 'brief';
    const dispatcher = context.egress.dispatcher(context.server.reach, keepAlive);
    return new Promise((resolve) => {
      this.#resolve = resolve;
      this.response.send(dispatcher, { origin, path: pathname + search, method, headers, body });
    });
  }

  #onHeaders(): void {
    const { status, headers } = this.response;
    this.#request.onStart?.();
    // The body adds nothing to a redirect, a 401 or an accepted notification, and it might never end.
    if (status < 300 ? !this.#request.onMessage : status < 400 || status === 401) this.#settle();
    if (this.#settled) return;
    this.#decompressor = DECOMPRESSORS.get(String(headers['content-encoding']).toLowerCase())?.()
      .on('data', (chunk: Buffer) => this.#read(chunk))
      .on('end', () => this.#endReader())
      .on('error', () => this.#fail(new Failure('unreadable', 'sent a reply that could not be decompressed')));
  }

  #onEnd(error?: Error): void {
    if (error instanceof ResponseTooLarge) this.#failTooLarge();
    if (this.#settled) return;
    if (error) this.failure = this.response.sent ? cutOff(error, this.status) : unreachable(error);
    // Even after an error, the part that arrived may hold the whole answer.
    if (this.#decompressor) this.#decompressor.end();
    else this.#endReader();
  }

  #read(chunk: Buffer): void {
    if (this.#settled) return;
    this.#operation.bytesRead += chunk.length;
    this.#bytesHeld += chunk.length;
    if (this.#operation.bytesRead > this.#operation.maxBytes) this.#failTooLarge();
    else this.reader.write(chunk);
    if (!this.#settled) this.#pauseUntil(this.#claim.hold(this.#bytesHeld));
  }

  #pauseUntil(room: Promise<void> | undefined): void {
    if (!room) return;
    const inputs = [this.response, this.#decompressor];
    for (const input of inputs) input?.pause();
    void room.then(() => {
      for (const input of inputs) input?.resume();
    });
  }

  #endReader(): void {
    if (!this.#settled) this.reader.end();
    this.#settle();
  }

  #failTooLarge(): void {
    this.#fail(new Failure('too_large', `sent more than the limit of ${this.#operation.maxBytes} bytes`));
  }

  #fail(failure: Failure): void {
    if (!this.#settled) this.failure = failure;
    this.#abort();
  }

  #settle(): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#claim.release();
    this.#decompressor?.destroy();
    this.#resolve?.(this);
    this.response.abortAfter(LINGER_MS);
  }

  #abort(): void {
    this.#settle();
    this.response.abort();
  }
}
