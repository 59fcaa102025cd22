export type FileProblemCode =
  | 'empty'
  | 'too_large'
  | 'too_many_files'
  | 'quota_exceeded'
  | 'unsupported_type'
  | 'unknown_encoding'
  | 'encrypted'
  | 'scanned'
  | 'damaged'
  | 'too_complex'
  | 'busy';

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

export type ExtractedItem =
  /** `notice` says what the text lacks. A message names `id` to get all that the server kept of the file. */
  | { filename: string; ok: true; id?: string; text: string; truncated?: true; notice?: string }
  | { filename: string; ok: false; code: FileProblemCode; error: string };
