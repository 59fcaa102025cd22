import { expect, it } from 'vitest';
import { sample } from '../../test/files/support.ts';
import { checkImage } from './images.ts';

function pngOf(width, height) {
  const bytes = sample('red.png');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return bytes;
}

it('takes an image of up to 30 million pixels as it is', async () => {
  expect(await checkImage(pngOf(6000, 5000), 1e6)).toEqual({ mediaType: 'image/png', fits: true });
  expect(await checkImage(pngOf(6000, 5001), 1e6)).toMatchObject({ fits: false });
});
