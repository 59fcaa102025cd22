import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../infra/log.ts';
import type { Queries } from './queries.ts';
import type { Answer, Question } from './worker.ts';

/** Puts questions to the index on a thread of its own, which starts with the first. */
export class IndexReader {
  readonly #path: string;
  readonly #log: Log;
  #worker?: Worker;
  /** Questions wait here and not in the thread, so that one whose turn was stopped is never asked. */
  #latest: Promise<unknown> = Promise.resolve();

  constructor(path: string, log: Log) {
    this.#path = path;
    this.#log = log;
  }

  ask<Name extends keyof Queries>(name: Name, input: Parameters<Queries[Name]>[0], signal: AbortSignal) {
    const answer = this.#latest.then(() => {
      signal.throwIfAborted();
      return this.#send({ name, input });
    });
    this.#latest = answer.catch(() => {});
    return answer as Promise<ReturnType<Queries[Name]>>;
  }

  async close(): Promise<void> {
    await this.#latest;
    if (!this.#worker) return;
    this.#worker.postMessage('close' satisfies Question);
    await once(this.#worker, 'exit');
  }

  async #send(question: Question): Promise<unknown> {
    this.#worker ??= new Worker(new URL('./worker.js', import.meta.url), { workerData: this.#path });
    this.#worker.postMessage(question);
    const [answer] = (await once(this.#worker, 'message').catch((error) => {
      this.#worker = undefined;
      return [{ error: error.message }];
    })) as [Answer];
    if ('value' in answer) return answer.value;
    this.#log.error({ reason: answer.error }, 'the code index cannot be read');
    throw new Error('The code index cannot be read right now.');
  }
}
