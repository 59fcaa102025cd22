// The process that parses one document. A worker thread's memory limits do not count buffers, which hold the
// decompressed bytes. So the parser runs in a worker, and the main thread watches the memory of the whole process.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { sizeText } from '../problem.ts';
import type { Job, Outcome } from './job.ts';

const WATCH_MS = 5;

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
const [{ job, memoryBytes }] = (await once(process, 'message')) as [{ job: Job; memoryBytes: number }];
const report = (outcome: Outcome) => process.send?.(outcome);
const outOfMemory: Outcome = {
  code: 'too_complex',
  message: `The file needs more than ${sizeText(memoryBytes)} of memory to read. Split it or save it as text.`,
};

setInterval(() => process.memoryUsage.rss() > memoryBytes && report(outOfMemory), WATCH_MS);
new Worker(new URL('thread.js', import.meta.url), { workerData: job }).on('message', report);
