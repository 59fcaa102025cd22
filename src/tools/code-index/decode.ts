import { isUtf8 } from 'node:buffer';
import { bomEncoding } from '../../util/text.ts';

const CONTROLS = /(?!\s)\p{Cc}/gu;

/** The text of a file as editors save it, or nothing if it is binary. */
export function decode(bytes: Buffer): string | undefined {
  const encoding = bomEncoding(bytes) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252');
  // Unless it streams, Node reads Windows-1252 as Latin-1, which has controls in place of quotes, dashes and the euro.
  const text = new TextDecoder(encoding).decode(bytes, { stream: encoding === 'windows-1252' });
  if (text.includes('\0')) return undefined;
  // Any bytes at all can be read as Windows-1252, but few would then be this free of controls.
  const start = text.slice(0, 8_000);
  return encoding === 'windows-1252' && (start.match(CONTROLS)?.length ?? 0) > start.length / 20 ? undefined : text;
}
