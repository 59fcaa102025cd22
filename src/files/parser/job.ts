import type { FileProblemCode } from '../../protocol/files.ts';

export interface Job {
  format: 'pdf' | 'docx';
  bytes: Uint8Array;
  /** A parser may stop once it has more than this. */
  maxChars: number;
  memoryBytes: number;
}

export interface Parsed {
  text: string;
  /** Describes the content that could not be read, such as pictures. Truncation is reported separately. */
  gaps?: string;
}

export type Outcome = Parsed | { code: FileProblemCode; message: string };
