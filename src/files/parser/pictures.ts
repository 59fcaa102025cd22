import { type Canvas, createCanvas, type Image, ImageData, loadImage } from '@napi-rs/canvas';
import { FileProblem, sizeText } from '../problem.ts';
import type { ImageJob } from './job.ts';

/** Models scale a larger image down anyway. */
const MAX_SIDE = 2_000;
const MIN_SIDE = 200;
const QUALITY = 85;
const SHRINK = 0.8;

/** A JPEG of at most `maxBytes`, and as large as that allows. */
function jpegOf(image: Image | Canvas, maxBytes: number): Buffer {
  const longest = Math.max(image.width, image.height);
  for (let side = Math.min(longest, MAX_SIDE); ; side *= SHRINK) {
    const canvas = createCanvas(Math.ceil((image.width * side) / longest), Math.ceil((image.height * side) / longest));
    const context = canvas.getContext('2d');
    // JPEG would turn what is transparent black.
    context.fillStyle = '#fff';
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.imageSmoothingQuality = 'high';
    context.drawImage(image, 0, 0, canvas.width, canvas.height);
    const jpeg = canvas.encodeSync('jpeg', QUALITY);
    if (jpeg.length <= maxBytes) return jpeg;
    if (side < MIN_SIDE)
      throw new FileProblem('too_large', `The image does not fit the limit of ${sizeText(maxBytes)}.`);
  }
}

export const scaleDown = async ({ bytes, maxBytes }: ImageJob): Promise<Buffer> =>
  jpegOf(await loadImage(bytes), maxBytes);

export function jpegOfPixels(rgba: Uint8ClampedArray, width: number, height: number, maxBytes: number): Buffer {
  const canvas = createCanvas(width, height);
  canvas.getContext('2d').putImageData(new ImageData(rgba, width, height), 0, 0);
  const jpeg = canvas.encodeSync('jpeg', QUALITY);
  return jpeg.length <= maxBytes ? jpeg : jpegOf(canvas, maxBytes);
}
