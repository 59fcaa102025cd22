import { oneLine } from '../text.ts';
import type { FileProblemCode } from './problem.ts';

/** How the images that models take begin, read as Latin-1. */
export const IMAGE_SIGNATURE = /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s;

/** An attachment as histories show it: by name, without its content. */
export interface FileView {
  /** A digest of the content. With it, a message that is sent again keeps the file. */
  id: string;
  name: string;
  mediaType: string;
  /** The model was given only the start of the text. */
  truncated?: boolean;
}

export interface AttachedDocument extends FileView {
  text: string;
}

/** Its bytes are stored apart from the message, so that reading a chat does not read them. */
export interface AttachedImage extends FileView {
  bytes: number;
}

export type Attachment = AttachedDocument | AttachedImage;

/** An attachment on its way in. An image that is not stored yet has its bytes in base64, and a document its `gaps`. */
export type NewAttachment = Attachment & { data?: string; gaps?: string };

export type ExtractedItem =
  /** `notice` says what the text lacks. */
  | { filename: string; ok: true; text: string; truncated?: true; notice?: string }
  | { filename: string; ok: false; code: FileProblemCode; error: string };

export const isImage = (file: Attachment): file is AttachedImage => 'bytes' in file;

export const fileName = (given: string | undefined): string => oneLine(given ?? '', 255) || 'Unnamed file';

export const viewFile = ({ id, name, mediaType, truncated }: Attachment): FileView => ({
  id,
  name,
  mediaType,
  truncated,
});
