import { createCanvas, ImageData, loadImage } from '@napi-rs/canvas';
import { FileProblem, sizeText } from '../problem.ts';
import type { ImageJob } from './job.ts';

/** Models scale a larger image down anyway. */
const MAX_SIDE = 2_000;
const QUALITIES = [85, 60, 40, 20, 10];

/** There is only one, because the garbage collector frees a canvas's pixels too late for the limit on memory. */
const canvas = createCanvas(1, 1);

function blankCanvas(width: number, height: number) {
  canvas.width = width;
  canvas.height = height;
  const context = canvas.getContext('2d');
  // JPEG would turn what is transparent black.
  context.fillStyle = '#fff';
  context.fillRect(0, 0, width, height);
  return context;
}

/** The best JPEG of the canvas that fits, if any does. */
function encode(maxBytes: number): Buffer | undefined {
  for (const quality of QUALITIES) {
    const jpeg = canvas.encodeSync('jpeg', quality);
    if (jpeg.length <= maxBytes) return jpeg;
  }
  return undefined;
}

export async function scaleDown({ bytes, maxBytes }: ImageJob): Promise<Buffer> {
  const image = await loadImage(bytes);
  const longest = Math.max(image.width, image.height);
  const scaled = (side: number) => Math.ceil((side * Math.min(longest, MAX_SIDE)) / longest);
  const context = blankCanvas(scaled(image.width), scaled(image.height));
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const jpeg = encode(maxBytes);
  if (jpeg) return jpeg;
  throw new FileProblem('too_large', `The image does not fit the limit of ${sizeText(maxBytes)}. Scale it down.`);
}

export function jpegOfPixels(rgba: Uint8ClampedArray, width: number, height: number, maxBytes: number) {
  blankCanvas(width, height).putImageData(new ImageData(rgba, width, height), 0, 0);
  return encode(maxBytes);
}
