import { FileProblem } from './problem.ts';

/** Claude's limit, which is the lowest. */
const MAX_SIDE = 8_000;
/** OpenAI refuses more than 30,000 squares of 32 pixels. This stays below that in any shape. */
const MAX_PIXELS = 30_000_000;

/** Claude takes only small images once a request has more than 20, and Gemini no request over 20 MB. */
export const MAX_IMAGES = 20;
export const MAX_IMAGE_BYTES = 12 * 1024 ** 2;

/** The end marker of a complete file. Cameras append data after a JPEG's marker, so it need not come last. */
const ENDINGS: Record<string, Buffer> = { png: Buffer.from('IEND'), jpg: Buffer.from([0xff, 0xd9]) };

const damaged = () => new FileProblem('damaged', 'The image is damaged or incomplete. Save it again.');

async function readHeader(bytes: Buffer) {
  const { imageMeta } = await import('image-meta');
  try {
    return imageMeta(bytes);
  } catch {
    throw damaged();
  }
}

/** Checks an image by its header, without decoding it. Gives its true media type, and whether models take its size. */
export async function checkImage(bytes: Buffer, maxBytes: number): Promise<{ mediaType: string; fits: boolean }> {
  const { type = '', width, height } = await readHeader(bytes);
  const ending = ENDINGS[type];
  if (height === 0 || (ending && bytes.lastIndexOf(ending) < 0)) throw damaged();
  return {
    mediaType: type === 'jpg' ? 'image/jpeg' : `image/${type}`,
    fits: bytes.length <= maxBytes && Math.max(width, height) <= MAX_SIDE && width * height <= MAX_PIXELS,
  };
}
