// The sandbox library parses a program and copies its data on the thread that calls it. A line of nested brackets can
// keep that thread busy for hours, so the library gets a thread of its own, which can be ended.
import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { RunLimits } from 'run';

/** What a program can call. Each blocks the sandbox until it has answered. */
export interface Bridge {
  write(chunk: Uint16Array): void;
  exchange(): Promise<boolean>;
  read(): string | undefined;
}

export type Failure = Pick<Error, 'name' | 'message' | 'stack'> & { code?: string };

const THREAD = `
const modules = require('node:module');
const { parentPort, workerData } = require('node:worker_threads');

// Scripts are JavaScript. Stripping types would only cost time, and move their lines.
modules.stripTypeScriptTypes = (source) => source;
modules.createRequire = () => () => { throw new Error('TypeScript is not used.'); };
modules.syncBuiltinESMExports();

let answer;
const ask = (call, chunk) => new Promise((resolve) => {
  answer = resolve;
  parentPort.postMessage({ call, chunk });
});
// These are synchronous in the sandbox. The library would keep all that passes through any other kind until the end.
const bridge = {
  write: (chunk) => ask('write', new Uint16Array(chunk instanceof Uint16Array ? chunk : 0)),
  exchange: () => ask('exchange'),
  read: () => ask('read'),
};

parentPort.on('message', async ({ source, limits, reply }) => {
  if (source === undefined) return answer(reply);
  const { createRunner, setMaxWorkers } = await import(workerData);
  // A worker that has finished may not have been released yet.
  setMaxWorkers(2);
  await createRunner({ limits, syncHostFunctions: { bridge } }).run({ source, hostFunctions: { host: { idle() {} } } }).then(
    () => parentPort.postMessage({}),
    ({ name, message, stack, code }) => parentPort.postMessage({ failure: { name, message, stack, code } }),
  );
});
`;

const idle = new Set<Worker>();

function takeThread(): Worker {
  for (const thread of idle) if (idle.delete(thread)) return thread;
  const thread = new Worker(THREAD, { eval: true, execArgv: [], workerData: import.meta.resolve('run') });
  return thread.on('error', () => idle.delete(thread));
}

/** Resolves once the program has ended, to its failure if it had one. A call of `bridge` under way is always awaited. */
export async function runInThread(
  program: { source: string; limits: RunLimits },
  bridge: Bridge,
  signal: AbortSignal,
): Promise<Failure | undefined> {
  const thread = takeThread();
  let hasEnded = false;
  try {
    thread.ref();
    thread.postMessage(program);
    for await (const [{ call, chunk, failure }] of on(thread, 'message', { signal })) {
      if (call) {
        thread.postMessage({ reply: await bridge[call as keyof Bridge](chunk) });
        continue;
      }
      hasEnded = true;
      return failure;
    }
  } finally {
    if (hasEnded) {
      thread.unref();
      idle.add(thread);
    } else await thread.terminate();
  }
}
