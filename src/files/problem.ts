import type { FileProblemCode } from '../protocol/files.ts';

/** Why one file could not be read, in words for the person who attached it. */
export class FileProblem extends Error {
  override readonly name = 'FileProblem';
  readonly code: FileProblemCode;

  constructor(code: FileProblemCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function sizeText(bytes: number): string {
  const megabytes = bytes / 1024 ** 2;
  return megabytes < 0.1 ? `${bytes} bytes` : `${Number(megabytes.toFixed(2))} MB`;
}

export const tooLarge = (maxBytes: number): FileProblem =>
  new FileProblem('too_large', `The file is over the limit of ${sizeText(maxBytes)}. Split it or save a smaller copy.`);

export const scanned = (format: string): FileProblem =>
  new FileProblem(
    'scanned',
    `The ${format} has no text: it is a scan or holds only pictures. Run OCR on it, or attach it as images.`,
  );
