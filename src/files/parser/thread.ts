import { parentPort, workerData } from 'node:worker_threads';
import { FileProblem } from '../problem.ts';
import type { Job, Outcome } from './job.ts';

const { format, bytes, maxChars } = workerData as Job;
const read = format === 'pdf' ? (await import('./pdf.ts')).readPdf : (await import('./docx.ts')).readDocx;

const outcome: Outcome = await read(bytes, maxChars).then(
  ({ text, gaps }) => ({ text: text.slice(0, maxChars + 1), gaps }),
  (error) =>
    error instanceof FileProblem
      ? { code: error.code, message: error.message }
      : { code: 'damaged', message: `The ${format.toUpperCase()} is damaged or incomplete. Save it again.` },
);
parentPort?.postMessage(outcome);
