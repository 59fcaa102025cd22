import { isUtf8 } from 'node:buffer';
import { checkImage } from '../../files/images.ts';
import { IMAGE_SIGNATURE } from '../../protocol/files.ts';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import type { ResultMedia } from '../source.ts';
import type { Secrets } from './secrets.ts';

/** Of the binary blocks in one result, only this many are looked at. */
const MAX_BINARY_BLOCKS = 8;
const MAX_IMAGES = 4;
const MAX_FILES = 4;
/** Claude's limit, which is the lowest. */
const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;
const NAME_CHARS = 100;
const TEXT_TYPE = /^text\/|[/+](?:json|x-ndjson|xml|(?:x-)?yaml|csv)\b/i;
const UNREADABLE_TYPE = /^(?:image|audio|video|font)\//i;

/**
 * Takes the images and documents out of a result's blocks, and leaves a line in the place of each. A file of text becomes
 * a text resource. Whatever cannot be used stays, and later becomes a note.
 */
export async function takeMedia(given: Json[], secrets: Secrets): Promise<ResultMedia & { blocks: Json[] }> {
  const images: Required<ResultMedia>['images'] = [];
  const files: Required<ResultMedia>['files'] = [];

  async function take({ mimeType, uri }: JsonObject, bytes: Buffer): Promise<Json | undefined> {
    if (IMAGE_SIGNATURE.test(bytes.toString('latin1', 0, 32))) {
      if (images.length === MAX_IMAGES) return undefined;
      const image = await checkImage(bytes, MAX_IMAGE_BYTES).catch(() => undefined);
      if (!image?.fits) return undefined;
      const { mediaType } = image;
      return `[Image ${images.push({ mediaType, data: bytes.toString('base64') })}: ${mediaType}]`;
    }
    if (typeof uri !== 'string' || bytes.length === 0) return undefined;
    const mediaType = typeof mimeType === 'string' ? oneLine(mimeType, NAME_CHARS) : 'application/octet-stream';
    if (TEXT_TYPE.test(mediaType) && isUtf8(bytes)) {
      return { type: 'resource', resource: { text: new TextDecoder().decode(bytes) } };
    }
    if (UNREADABLE_TYPE.test(mediaType) || files.length === MAX_FILES) return undefined;
    const name = oneLine(secrets.scrub(uri).split(/[?#]/)[0]?.split('/').at(-1) || 'file', NAME_CHARS);
    files.push({ name, mediaType, data: bytes.toString('base64') });
    return `[File: ${name}]`;
  }

  const blocks = [...given];
  const binaries = given.flatMap((block, index) => binaryIn(block).map((binary) => ({ ...binary, index })));
  for (const { holder, base64, index } of binaries.slice(0, MAX_BINARY_BLOCKS)) {
    const replacement = await take(holder, Buffer.from(base64.replace(/^data:[^,]{0,200},/, ''), 'base64'));
    if (replacement) blocks[index] = replacement;
  }
  return { blocks, ...(images.length > 0 && { images }), ...(files.length > 0 && { files }) };
}

function binaryIn(block: Json): { holder: JsonObject; base64: string }[] {
  if (!isObject(block)) return [];
  const holder = block.type === 'resource' && isObject(block.resource) ? block.resource : block;
  const base64 = block.type === 'image' ? holder.data : typeof holder.text !== 'string' && holder.blob;
  return typeof base64 === 'string' ? [{ holder, base64 }] : [];
}
