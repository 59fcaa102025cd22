import { type ExtractedItem, IMAGE_SIGNATURE } from '../../protocol/files.ts';
import { ClientError } from './errors.ts';
import type { FilePart } from './messages.ts';
import type { Session } from './session.ts';

/** The idle timeout for an upload. The server sends nothing until it has received and parsed the file. */
const UPLOAD_MS = 180_000;
const BYTES_PER_CALL = 8192;

async function binaryText(blob: Blob): Promise<string> {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  let text = '';
  for (let at = 0; at < bytes.length; at += BYTES_PER_CALL) {
    text += String.fromCharCode(...bytes.subarray(at, at + BYTES_PER_CALL));
  }
  return text;
}

export const isImage = async (file: Blob): Promise<boolean> =>
  IMAGE_SIGNATURE.test(await binaryText(file.slice(0, 12)));

export interface AttachOptions {
  signal?: AbortSignal;
  /** The encoding of a text file that has no byte-order mark. Default: UTF-8. */
  charset?: string;
}

export async function attach(session: Session, file: File, { signal, charset }: AttachOptions = {}): Promise<FilePart> {
  const part = { type: 'file', name: file.name, mediaType: file.type } as const;
  if (await isImage(file)) return { ...part, url: `data:${file.type};base64,${btoa(await binaryText(file))}` };
  const body = new FormData();
  body.append('files[]', file);
  const path = `/sveda/documents/extract?${new URLSearchParams({ keep: 'true', ...(charset && { charset }) })}`;
  const { items } = await session.json<{ items: [ExtractedItem] }>(path, {
    method: 'POST',
    body,
    signal,
    silenceMs: UPLOAD_MS,
  });
  const [item] = items;
  if (!item.ok) throw new ClientError('invalid_request', item.error, { fileProblem: item.code });
  return { ...part, id: item.id, text: item.text, truncated: item.truncated, notice: item.notice };
}
