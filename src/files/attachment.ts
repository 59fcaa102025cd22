import type { FileView } from '../protocol/files.ts';
import { oneLine } from '../util/text.ts';

interface AttachedDocument extends FileView {
  text: string;
}

/** An image's bytes are stored apart from the message, so that loading a chat does not load them. */
export interface AttachedImage extends FileView {
  bytes: number;
}

export type Attachment = AttachedDocument | AttachedImage;

/** An attachment that is not stored yet. An image has its bytes in `data`, as base64; a document may have `gaps`. */
export type NewAttachment = Attachment & { data?: string; gaps?: string };

export const isImage = (file: Attachment): file is AttachedImage => 'bytes' in file;

export const fileName = (given: string | undefined): string => oneLine(given ?? '', 255) || 'Unnamed file';

export const viewFile = ({ id, name, mediaType, truncated }: Attachment): FileView => ({
  id,
  name,
  mediaType,
  truncated,
});
