import { bomEncoding } from '../util/text.ts';
import { FileProblem } from './problem.ts';

export function isCharset(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

/**
 * The encoding is never guessed: the same bytes spell different names in Windows-1252 and Windows-1250, and nobody
 * would notice a wrong guess.
 */
export function decodeText(bytes: Uint8Array, charset = 'utf-8'): string {
  const decoder = new TextDecoder(bomEncoding(bytes) ?? charset, { fatal: true });
  let text: string;
  try {
    // Stream mode keeps Node from reading Windows-1252 as Latin-1.
    text = decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    throw bytes.includes(0) ? notText() : unknownEncoding(bytes, decoder.encoding);
  }
  if (text.includes('\0')) throw notText();
  return text.replace(/\r\n?/g, '\n');
}

function unknownEncoding(bytes: Uint8Array, encoding: string): FileProblem {
  const [readable = ''] = new TextDecoder(encoding).decode(bytes).split('\ufffd', 1);
  return new FileProblem(
    'unknown_encoding',
    `Line ${readable.split(/\r\n?|\n/).length} is not valid ${encoding.toUpperCase()}. The file may be in a regional ` +
      'encoding such as Windows-1252, and does not say which. In Excel, use Save As with the type "CSV UTF-8"; ' +
      'in a text editor, save it with the encoding UTF-8.',
  );
}

const notText = () =>
  new FileProblem(
    'unsupported_type',
    'This is a binary file, or UTF-16 text without a byte-order mark. Attach UTF-8 text, a PDF or an Office file.',
  );
