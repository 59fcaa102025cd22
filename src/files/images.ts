import { FileProblem, sizeText } from './problem.ts';

/** Claude's limit, which is the lowest. */
const MAX_SIDE = 8_000;
/** OpenAI refuses more than 30,000 squares of 32 pixels. This stays below that in any shape. */
const MAX_PIXELS = 30_000_000;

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

/** Checks an image by its header, without decoding it, and gives its true media type. */
export async function checkImage(bytes: Buffer, maxBytes: number): Promise<string> {
  if (bytes.length > maxBytes) {
    const [size, limit] = [bytes.length, maxBytes].map(sizeText);
    throw new FileProblem('too_large', `The image has ${size}; the limit is ${limit}. Scale it down.`);
  }
  const { type = '', width, height } = await readHeader(bytes);
  const ending = ENDINGS[type];
  if (height === 0 || (ending && bytes.lastIndexOf(ending) < 0)) throw damaged();
  if (Math.max(width, height) > MAX_SIDE || width * height > MAX_PIXELS) {
    const limit = `${MAX_SIDE} a side and ${MAX_PIXELS / 1e6} million in all`;
    throw new FileProblem(
      'too_large',
      `The image has ${width} × ${height} pixels; the limit is ${limit}. Scale it down.`,
    );
  }
  return type === 'jpg' ? 'image/jpeg' : `image/${type}`;
}
