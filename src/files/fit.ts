import { cut } from '../util/text.ts';
import { isImage, type NewAttachment } from './attachment.ts';

/** At three bytes a token, this leaves half of a model's context for everything else. */
const BYTES_PER_CONTEXT_TOKEN = 1.5;

export interface DocumentLimit {
  chars: number;
  contextTokens: number;
}

/** Truncates a message's documents to fit its limit. Short ones stay whole, and long ones share the rest equally. */
export function fitDocuments(files: NewAttachment[], { chars, contextTokens }: DocumentLimit): NewAttachment[] {
  const texts = files.flatMap((file) => (isImage(file) ? [] : file.text));
  const whole = texts.join('');
  const share = (contextTokens * BYTES_PER_CONTEXT_TOKEN) / Math.max(1, Buffer.byteLength(whole));
  let room = Math.min(chars, whole.length * share);
  const lengths = texts.map(({ length }) => length).sort((a, b) => a - b);
  while (lengths[0] !== undefined && lengths[0] <= room / lengths.length) room -= lengths.shift() ?? 0;
  const each = Math.floor(room / lengths.length);
  return files.map((file) =>
    isImage(file) || lengths.length === 0 || file.text.length <= each
      ? file
      : { ...file, text: cut(file.text, each), truncated: true },
  );
}
