import { asClientError } from '../../src/sdk/client/errors.ts';
import { isImage } from '../../src/sdk/client/files.ts';
import { type Client, ClientError, type FilePart } from '../../src/sdk/client/index.ts';
import type { KeptFile } from './tab-storage.ts';

/** Models scale a larger image down anyway, and five images of this size fit in one request. */
const MAX_SIDE = 2000;
const MAX_BYTES = 2 ** 20;

/** A file in the composer. It is being read until it has a `part` or an `error`. */
export interface Attachment {
  key: number;
  name: string;
  part?: FilePart;
  error?: ClientError;
  removed: AbortController;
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
  readonly #client: Client;
  readonly #onChange: () => void;
  #queue = Promise.resolve();
  #keys = 0;

  constructor(client: Client, onChange: () => void) {
    this.#client = client;
    this.#onChange = onChange;
  }

  get reading(): Attachment[] {
    return this.items.filter(({ part, error }) => !part && !error);
  }

  get hasFiles(): boolean {
    return this.items.some(({ error }) => !error);
  }

  add(files: Iterable<File>): void {
    for (const file of files) {
      const item = this.#append(file.name);
      this.#queue = this.#queue.then(() => this.#read(item, file));
    }
    this.#onChange();
  }

  /** Takes back the files of a message that was not sent. */
  restore(files: readonly KeptFile[]): void {
    for (const { name, part } of files) {
      Object.assign(
        this.#append(name),
        part ? { part } : { error: new ClientError('client_error', 'This file was not kept. Attach it again.') },
      );
    }
  }

  remove(item: Attachment): void {
    item.removed.abort();
    this.items = this.items.filter((other) => other !== item);
    this.#onChange();
  }

  /** Waits for the files being read. False if one fails or is removed, so that the message is not sent without it. */
  async finish(): Promise<boolean> {
    for (let { reading } = this; reading.length > 0; { reading } = this) {
      await this.#queue;
      if (reading.some(({ part }) => !part)) return false;
    }
    return true;
  }

  /** Removes all attachments, and returns those that were ready. */
  take(): FilePart[] {
    const { items } = this;
    for (const { removed } of items) removed.abort();
    this.items = [];
    return items.flatMap(({ part }) => part ?? []);
  }

  #append(name: string): Attachment {
    const item = { key: this.#keys++, name, removed: new AbortController() };
    this.items = [...this.items, item];
    return item;
  }

  async #read(item: Attachment, file: File): Promise<void> {
    const { signal } = item.removed;
    try {
      const part = await this.#client.attach((await isImage(file)) ? await scaledDown(file) : file, { signal });
      if (!signal.aborted) item.part = part;
    } catch (cause) {
      item.error = asClientError(cause);
    }
    this.#onChange();
  }
}
