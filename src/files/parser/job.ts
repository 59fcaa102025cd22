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
  /** What the text lacks, other than its end. */
  gaps?: string;
}

export type Outcome = Parsed | { code: FileProblemCode; message: string };
