import { demand } from './rules.ts';

const SIGNATURES = { 'image/png': /^.PNG/s, 'image/jpeg': /^\xff\xd8/, 'image/gif': /^GIF8/, 'image/webp': /^RIFF/ };

/** Checks an image as the services do, and returns it as `{mediaType, data}`. One with "BROKEN" in it does not decode. */
export function readImage(mediaType, data, types = Object.keys(SIGNATURES)) {
  demand(types.includes(mediaType), `Unsupported MIME type: ${mediaType}`);
  const bytes = Buffer.from(data, 'base64');
  demand(data !== '' && bytes.toString('base64') === data, 'Invalid base64 data');
  demand(SIGNATURES[mediaType].test(bytes.toString('latin1', 0, 8)), `Image does not match the provided media type`);
  demand(!bytes.includes('BROKEN'), 'Could not process image');
  return { mediaType, data };
}

export function readImageUrl(url) {
  const [, mediaType, data] = /^data:([^;]*);base64,(.*)$/.exec(url) ?? [];
  demand(data !== undefined, 'Invalid image URL. Expected a base64-encoded data URL with an image MIME type.');
  return readImage(mediaType, data);
}
