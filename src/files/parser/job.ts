import type { FileProblemCode } from '../../protocol/files.ts';

export type DocumentFormat = 'pdf' | 'docx' | 'xlsx' | 'pptx' | 'ods-or-xls' | 'text' | 'csv' | 'html' | 'mail';

export interface Wanted {
  /** How much text fits the prompt. */
  maxChars: number;
  /** How much may be stored beside it. With 0, no page is drawn, and a parser may stop once it has `maxChars`. */
  keptBytes: number;
  charset?: string;
}

export interface DocumentJob extends Wanted {
  format: DocumentFormat;
  bytes: Uint8Array;
  /** After this time, a parser that can stop part-way should give what it has. */
  stopAt: number;
}

/** Scales an image down to `maxBytes`. */
export interface ImageJob {
  format: 'image';
  bytes: Uint8Array;
  maxBytes: number;
}

export type Job = DocumentJob | ImageJob;

export type Cell = string | number | boolean | null;

export interface Table {
  sheet?: string;
  columns: string[];
  rows: Cell[][];
}

export interface Parsed {
  text: string;
  /** What to show of a text that is too long, if not simply its start. */
  excerpt?: string;
  /** Sentences on the content that could not be read, such as pictures. */
  gaps?: string[];
  tables?: Table[];
  /** Pages as JPEG. */
  pictures?: { name: string; base64: string }[];
}

export type Outcome<Result = unknown> = { result: Result } | { code: FileProblemCode; message: string };
