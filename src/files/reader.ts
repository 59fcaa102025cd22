import type { FileLimits } from '../infra/limits.ts';
import { type VisitorRef, visitorKey } from '../protocol/visitor.ts';
import { TurnpikeError } from '../util/errors.ts';
import { Slots } from '../util/slots.ts';
import { formatOf } from './formats.ts';
import { checkImage } from './images.ts';
import type { Wanted } from './parser/job.ts';
import { Parsers, type Requester } from './parsers.ts';
import { FileProblem, tooLarge } from './problem.ts';
import { type Reading, readingOf } from './reading.ts';
import { decodeText } from './text.ts';

/** The share of upload slots that one tenant may hold, so that its slow uploads do not block the others. */
const TENANT_SHARE = 0.75;

/** Plain text up to this size is decoded here, which takes far less than starting a process. */
const SHORT_TEXT_BYTES = 512 * 1024;

/** Reads files, for a bounded number of requests at a time. */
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
  async read(bytes: Buffer, name: string, wanted: Wanted, requester: Requester): Promise<Reading> {
    if (bytes.length > this.limits.bytes) throw tooLarge(this.limits.bytes);
    const format = formatOf(bytes, name);
    if (format === 'image') {
      throw new FileProblem('unsupported_type', 'This is an image, which has no text. Attach it to a message instead.');
    }
    return format === 'text' && bytes.length <= SHORT_TEXT_BYTES
      ? readingOf({ text: decodeText(bytes, wanted.charset) }, wanted)
      : this.#parsers.parse({ ...wanted, format, bytes }, requester);
  }

  /** Gives an image that every model takes: the same one, or a smaller copy. */
  async readImage(bytes: Buffer, requester: Requester): Promise<{ mediaType: string; bytes: Buffer }> {
    const maxBytes = this.limits.imageBytes;
    const { mediaType, fits } = await checkImage(bytes, maxBytes);
    if (fits) return { mediaType, bytes };
    const scaled = await this.#parsers.scale({ format: 'image', bytes, maxBytes }, requester);
    return { mediaType: 'image/jpeg', bytes: Buffer.from(scaled) };
  }
}
