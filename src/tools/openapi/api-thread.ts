import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { SourceLimits } from '../../infra/limits.ts';
import type { Api } from './api.ts';
import { DocumentProblem } from './document.ts';
import type { ApiSetting } from './settings.ts';

export interface Job {
  text: string;
  setting: ApiSetting;
  limits: SourceLimits;
  prefix: string | undefined;
}

export type Reply = { api: Api } | { problem: string };

/** Parses and reads a document on a thread of its own, so that a large one holds up no stream. */
export async function readApiInThread(job: Job): Promise<Api> {
  const worker = new Worker(new URL('./api-worker.js', import.meta.url), { workerData: job, execArgv: [] });
  const [reply] = (await once(worker, 'message')) as [Reply];
  if ('problem' in reply) throw new DocumentProblem(reply.problem);
  return reply.api;
}
