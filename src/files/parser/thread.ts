import { parentPort, workerData } from 'node:worker_threads';
import { FileProblem } from '../problem.ts';
import { readingOf } from '../reading.ts';
import { decodeText } from '../text.ts';
import type { DocumentFormat, DocumentJob, Job, Outcome, Parsed } from './job.ts';

type Read = (job: DocumentJob) => Parsed | Promise<Parsed>;

/** Only the libraries of the job's own format are loaded. */
const READERS: Record<DocumentFormat, () => Promise<Read>> = {
  pdf: async () => (await import('./pdf/read.ts')).readPdf,
  docx: async () => (await import('./docx.ts')).readDocx,
  xlsx: async () => (await import('./xlsx.ts')).readXlsx,
  pptx: async () => (await import('./pptx.ts')).readPptx,
  'ods-or-xls': async () => (await import('./other-workbooks.ts')).readOtherWorkbook,
  csv: async () => (await import('./csv.ts')).readCsv,
  html: async () => (await import('./html.ts')).readHtml,
  mail: async () => (await import('./mail.ts')).readMail,
  text: async () => (job) => ({ text: decodeText(job.bytes, job.charset) }),
};

async function run(job: Job): Promise<unknown> {
  if (job.format === 'image') return (await import('./pictures.ts')).scaleDown(job);
  const read = await READERS[job.format]();
  return readingOf(await read(job), job);
}

const job = workerData as Job;
const kind = /^(pdf|docx|xlsx|pptx)$/.test(job.format) ? job.format.toUpperCase() : 'file';
const outcome: Outcome = await run(job).then(
  (result) => ({ result }),
  (error) =>
    error instanceof FileProblem
      ? { code: error.code, message: error.message }
      : { code: 'damaged', message: `The ${kind} is damaged or incomplete. Save it again.` },
);
parentPort?.postMessage(outcome);
