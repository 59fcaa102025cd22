import type { FileView } from '../protocol/files.ts';
import { oneLine } from '../util/text.ts';

interface AttachedDocument extends FileView {
  text: string;
}

/** Its bytes are stored apart from the message, so that reading a chat does not read them. */
export interface AttachedImage extends FileView {
  bytes: number;
}

export type Attachment = AttachedDocument | AttachedImage;

/** An attachment on its way in. An image that is not stored yet has its bytes in base64, and a document its `gaps`. */
export type NewAttachment = Attachment & { data?: string; gaps?: string };

export const isImage = (file: Attachment): file is AttachedImage => 'bytes' in file;

export const fileName = (given: string | undefined): string => oneLine(given ?? '', 255) || 'Unnamed file';

export const viewFile = ({ id, name, mediaType, truncated }: Attachment): FileView => ({
  id,
  name,
  mediaType,
  truncated,
});
