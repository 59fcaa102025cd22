import type { FileView } from '../protocol/files.ts';
import { oneLine } from '../util/text.ts';

/** An image's bytes are stored apart from the message, so that loading a chat does not load them. */
export interface AttachedImage extends FileView {
  bytes: number;
}

/** Describes a table whose rows are stored apart from the message. */
export interface TableOutline {
  /** A CSV file has none. */
  sheet?: string;
  columns: string[];
  rowCount: number;
  /** As JSON, perhaps cut. It is often a total, which a sum over the rows must leave out. */
  lastRow?: string;
}

/** What a message keeps of a document. */
export interface DocumentContent {
  /** As much as fits the prompt. */
  text: string;
  truncated?: boolean;
  /** Sentences for both the model and the visitor, on what was not read. The cut of `text` is not among them. */
  gaps?: string[];
  /** A limit of storage was reached, so no script can read all of it. */
  partlyStored?: boolean;
  tables?: TableOutline[];
  /** Pages that the model is shown as pictures. Each has the document's id, and a name such as "page 3". */
  pages?: AttachedImage[];
}

export interface AttachedDocument extends FileView, DocumentContent {}

export type Attachment = AttachedDocument | AttachedImage;

/** An attachment that is not stored yet. An image has its bytes in `data`, as base64. */
export type NewAttachment = Attachment & { data?: string };

export const isImage = (file: Attachment): file is AttachedImage => 'bytes' in file;

export const imagesOf = (file: Attachment): AttachedImage[] => (isImage(file) ? [file] : (file.pages ?? []));

export const fileName = (given: string | undefined): string => oneLine(given ?? '', 255) || 'Unnamed file';

export const viewFile = ({ id, name, mediaType, truncated }: Attachment): FileView => ({
  id,
  name,
  mediaType,
  truncated,
});
