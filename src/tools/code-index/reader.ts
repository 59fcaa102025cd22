import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../infra/log.ts';
import type { Queries } from './queries.ts';
import type { WorkerReply, WorkerRequest } from './worker.ts';

/** Queries the index on a worker thread, which starts with the first query. */
export class IndexReader {
  readonly #path: string;
  readonly #log: Log;
  #worker?: Worker;
  /** Queries wait here and not in the worker, so that a stopped turn's query is never run. */
  #latest: Promise<unknown> = Promise.resolve();

  constructor(path: string, log: Log) {
    this.#path = path;
    this.#log = log;
  }

  ask<Name extends keyof Queries>(name: Name, input: Parameters<Queries[Name]>[0], signal: AbortSignal) {
    const reply = this.#latest.then(() => {
      signal.throwIfAborted();
      return this.#send({ name, input });
    });
    this.#latest = reply.catch(() => {});
    return reply as Promise<ReturnType<Queries[Name]>>;
  }

  async close(): Promise<void> {
    await this.#latest;
    if (!this.#worker) return;
    this.#worker.postMessage('close' satisfies WorkerRequest);
    await once(this.#worker, 'exit');
  }

  async #send(request: WorkerRequest): Promise<unknown> {
    this.#worker ??= new Worker(new URL('./worker.js', import.meta.url), { workerData: this.#path });
    this.#worker.postMessage(request);
    const [reply] = (await once(this.#worker, 'message').catch((error) => {
      this.#worker = undefined;
      return [{ error: error.message }];
    })) as [WorkerReply];
    if ('value' in reply) return reply.value;
    this.#log.error({ reason: reply.error }, 'the code index cannot be read');
    throw new Error('The code index cannot be read right now.');
  }
}
