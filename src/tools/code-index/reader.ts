import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Log } from '../../infra/log.ts';
import { ToolError } from '../functions/errors.ts';
import type { Queries } from './queries.ts';
import type { WorkerReply, WorkerRequest } from './worker.ts';

/** Queries the index on a worker thread, which starts with the first query. */
export function indexReader(path: string, log: Log) {
  let worker: Worker | undefined;
  /** Queries wait here and not in the worker, so that a stopped turn's query is never run. */
  let latest: Promise<unknown> = Promise.resolve();

  function ask<Name extends keyof Queries>(name: Name, input: Parameters<Queries[Name]>[0], signal: AbortSignal) {
    const reply = latest.then(() => {
      signal.throwIfAborted();
      return send({ name, input });
    });
    latest = reply.catch(() => {});
    return reply as Promise<ReturnType<Queries[Name]>>;
  }

  async function close(): Promise<void> {
    await latest;
    if (!worker) return;
    worker.postMessage('close' satisfies WorkerRequest);
    await once(worker, 'exit');
  }

  async function send(request: WorkerRequest): Promise<unknown> {
    worker ??= new Worker(new URL('./worker.js', import.meta.url), { workerData: path });
    worker.postMessage(request);
    const [reply] = (await once(worker, 'message').catch((error) => {
      worker = undefined;
      return [{ error: error.message }];
    })) as [WorkerReply];
    if ('value' in reply) return reply.value;
    log.error({ reason: reply.error }, 'the code index cannot be read');
    throw new ToolError('The code index cannot be read right now.');
  }

  return { ask, close };
}
