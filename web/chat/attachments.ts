import { asClientError, isTransient } from '../../src/sdk/client/errors.ts';
import { isImage } from '../../src/sdk/client/files.ts';
import type { Client, ClientError, FilePart } from '../../src/sdk/client/index.ts';
import { type Reading, readingsOf } from './encodings.ts';
import type { KeptFile } from './tab-storage.ts';

/** Models scale a larger image down anyway, and five images of this size fit in one request. */
const MAX_SIDE = 2000;
const MAX_BYTES = 2 ** 20;

/** The server's default, which holds until it has said otherwise. */
const MAX_FILES = 5;

/** Why a file cannot go with the message. `lost` means that its content did not outlast a reload. */
export type FileProblem =
  { kind: 'lost' | 'too_many' } | { kind: 'encoding'; readings: Reading[] } | { kind: 'error'; error: ClientError };

/** A file in the composer. It is being read until it has a `part` or a `problem`. */
export interface Attachment {
  key: number;
  name: string;
  /** Absent from a file that came back from a message or from the storage. */
  file?: File;
  charset?: string;
  part?: FilePart;
  problem?: FileProblem;
  removed: AbortController;
}

async function problemOf(error: ClientError, { charset }: Attachment, file: File): Promise<FileProblem> {
  if (error.fileProblem !== 'unknown_encoding' || charset) return { kind: 'error', error };
  const bytes = await file.arrayBuffer().catch(() => undefined);
  return bytes ? { kind: 'encoding', readings: readingsOf(new Uint8Array(bytes)) } : { kind: 'error', error };
}

/** Shrinks an image to fit the limits above, which a phone's photo usually exceeds. */
async function scaledDown(file: File): Promise<File> {
  const image = await createImageBitmap(file).catch(() => {
    throw new Error('The image is damaged or incomplete. Save it again.');
  });
  const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
  // Gemini takes no GIF, and OpenAI no animated one.
  const isGif = (await file.slice(0, 3).text()) === 'GIF';
  if (scale === 1 && file.size <= MAX_BYTES && !isGif) return file;
  const canvas = new OffscreenCanvas(Math.ceil(image.width * scale), Math.ceil(image.height * scale));
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D;
  // JPEG would turn what is transparent black.
  context.fillStyle = '#fff';
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const type = 'image/jpeg';
  return new File([await canvas.convertToBlob({ type, quality: 0.85 })], file.name, { type });
}

/** The files that go with the next message. They are read one after another. */
export class Attachments {
  items: readonly Attachment[] = [];
  maxFiles = MAX_FILES;
  /** The visitor tried to send while a file had a problem. */
  heldMessage = false;
  readonly #client: Client;
  readonly #onChange: () => void;
  #queue = Promise.resolve();
  #keys = 0;

  constructor(client: Client, onChange: () => void) {
    this.#client = client;
    this.#onChange = onChange;
  }

  get reading(): Attachment[] {
    return this.items.filter(({ part, problem }) => !part && !problem);
  }

  get refused(): Attachment[] {
    return this.items.filter(({ problem }) => problem);
  }

  /** The files that are ready, or still being read. */
  get count(): number {
    return this.items.length - this.refused.length;
  }

  add(files: Iterable<File>): void {
    for (const file of files) this.read(this.#append({ name: file.name, file }));
  }

  canRetry({ problem }: Attachment): boolean {
    if (problem?.kind === 'too_many') return this.count < this.maxFiles;
    if (problem?.kind !== 'error') return false;
    const { code, fileProblem } = problem.error;
    return code === 'unauthorized' || fileProblem === 'busy' || isTransient(problem.error);
  }

  /** Reads a file, for the first time or again. `charset` is the encoding that the visitor picked. */
  read(item: Attachment, charset = item.charset): void {
    const { file } = item;
    item.charset = charset;
    item.problem = undefined;
    this.heldMessage = false;
    if (this.count > this.maxFiles) item.problem = { kind: 'too_many' };
    else if (file) this.#queue = this.#queue.then(() => this.#upload(item, file));
    this.#onChange();
  }

  /** Takes back the files of a message that was not sent. */
  restore(files: readonly KeptFile[]): void {
    for (const { name, part } of files) this.#append({ name, part, problem: part ? undefined : { kind: 'lost' } });
  }

  remove(item: Attachment): void {
    item.removed.abort();
    this.items = this.items.filter((other) => other !== item);
    this.#onChange();
  }

  /** Waits for the files being read. False if one is removed meanwhile, so that the message is not sent without it. */
  async finish(): Promise<boolean> {
    for (let { reading } = this; reading.length > 0; { reading } = this) {
      await this.#queue;
      if (reading.some(({ removed }) => removed.signal.aborted)) return false;
    }
    return true;
  }

  /** Holds the message back if a file cannot go with it. Returns whether it did. */
  holdMessage(): boolean {
    this.heldMessage = this.refused.length > 0;
    this.#onChange();
    return this.heldMessage;
  }

  /** Removes all attachments, and returns those that were ready. */
  take(): FilePart[] {
    const { items } = this;
    for (const { removed } of items) removed.abort();
    this.items = [];
    this.heldMessage = false;
    return items.flatMap(({ part }) => part ?? []);
  }

  #append(fields: Omit<Attachment, 'key' | 'removed'>): Attachment {
    const item = { ...fields, key: this.#keys++, removed: new AbortController() };
    this.items = [...this.items, item];
    return item;
  }

  async #upload(item: Attachment, file: File): Promise<void> {
    const { signal } = item.removed;
    try {
      const part = await this.#client.attach((await isImage(file)) ? await scaledDown(file) : file, {
        signal,
        charset: item.charset,
      });
      if (!signal.aborted) item.part = part;
    } catch (cause) {
      item.problem = await problemOf(asClientError(cause), item, file);
    }
    this.#onChange();
  }
}
