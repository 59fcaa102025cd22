import type { FileLimits } from '../infra/limits.ts';
import { type VisitorRef, visitorKey } from '../protocol/visitor.ts';
import { TurnpikeError } from '../util/errors.ts';
import { Slots } from '../util/slots.ts';
import { cut } from '../util/text.ts';
import { formatOf } from './formats.ts';
import type { Parsed } from './parser/job.ts';
import { Parsers, type Requester } from './parsers.ts';
import { FileProblem, tooLarge } from './problem.ts';
import { decodeText } from './text.ts';

/** The share of upload slots that one tenant may hold, so that its slow uploads do not block the others. */
const TENANT_SHARE = 0.75;

interface Extracted extends Parsed {
  truncated: boolean;
}

/** Turns documents into text, for a bounded number of requests at a time. */
export class DocumentReader {
  readonly limits: FileLimits;
  readonly #parsers: Parsers;
  readonly #byVisitor: Slots;
  readonly #byTenant: Slots;

  constructor(limits: FileLimits) {
    this.limits = limits;
    this.#parsers = new Parsers(limits);
    this.#byVisitor = new Slots(limits.uploads, limits.uploadsPerVisitor);
    this.#byTenant = new Slots(limits.uploads, Math.ceil(limits.uploads * TENANT_SHARE));
  }

  /** Runs `work`, which holds one file in memory at a time, in an upload slot. Refuses at once if none is free. */
  admit<Result>(visitor: VisitorRef, work: () => Promise<Result>): Promise<Result> {
    const owner = visitorKey(visitor);
    if (!this.#byVisitor.hasRoomFor(owner) || !this.#byTenant.hasRoomFor(visitor.tenantId)) {
      throw new TurnpikeError('rate_limited', 'Too many files are being read at once. Try again in a moment.');
    }
    const result = work();
    const ended = () => {};
    const job = result.then(ended, ended);
    this.#byVisitor.occupy(owner, job, ended);
    this.#byTenant.occupy(visitor.tenantId, job, ended);
    return result;
  }

  /** Rejects with a `FileProblem` if the fault is the file's. */
  async read(bytes: Buffer, wanted: { maxChars: number; charset?: string }, requester: Requester): Promise<Extracted> {
    const { maxChars, charset } = wanted;
    if (bytes.length > this.limits.bytes) throw tooLarge(this.limits.bytes);
    const format = formatOf(bytes);
    if (format === 'image') {
      throw new FileProblem('unsupported_type', 'This is an image, which has no text. Attach it to a message instead.');
    }
    const { text, gaps }: Parsed =
      format === 'text'
        ? { text: decodeText(bytes, maxChars, charset) }
        : await this.#parsers.parse({ format, bytes, maxChars }, requester);
    if (!text.trim()) throw new FileProblem('empty', 'The file has no text.');
    return { text: cut(text, maxChars), truncated: text.length > maxChars, gaps };
  }
}
