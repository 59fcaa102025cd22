import { useEffect, useRef } from 'preact/hooks';

/** Twice the size at which it is shown, for dense screens. */
const SIDE = 112;

async function draw(canvas: HTMLCanvasElement, dataUrl: string): Promise<void> {
  const binary = atob(dataUrl.slice(dataUrl.indexOf(',') + 1));
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const image = await createImageBitmap(new Blob([bytes]));
  const side = Math.min(image.width, image.height);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, (image.width - side) / 2, (image.height - side) / 2, side, side, 0, 0, SIDE, SIDE);
  image.close();
}

/** The middle square of an image. An `<img>` would need `data:` in the page's Content-Security-Policy. */
export function Thumbnail({ dataUrl }: { dataUrl: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    if (canvas.current) void draw(canvas.current, dataUrl);
  }, [dataUrl]);
  return <canvas ref={canvas} class="thumbnail" width={SIDE} height={SIDE} />;
}
