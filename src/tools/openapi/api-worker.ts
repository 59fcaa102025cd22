// The thread on which `readApiInThread` reads one document.
import { parentPort, workerData } from 'node:worker_threads';
import { readApi } from './api.ts';
import type { Job, Reply } from './api-thread.ts';
import { DocumentProblem, parseDocument } from './document.ts';

const { text, setting, limits, prefix } = workerData as Job;
try {
  const api = await readApi(await parseDocument(text), setting, limits, prefix);
  parentPort?.postMessage({ api } satisfies Reply);
} catch (error) {
  if (!(error instanceof DocumentProblem)) throw error;
  parentPort?.postMessage({ problem: error.message } satisfies Reply);
}
