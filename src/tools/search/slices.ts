import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;

/** Works through items in short slices, so that a long job does not block the event loop. */
export async function inSlices<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}
