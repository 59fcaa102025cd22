import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

const SCRIPT_MS_PER_FRAME = 5;
/** Layout comes after the script and cannot be timed from it, so it is bounded by the amount of text. */
const CHARS_PER_FRAME = 4000;

const waiting: { chars: number; show(): void }[] = [];
let scheduled = false;

function schedule(): void {
  if (scheduled || waiting.length === 0) return;
  scheduled = true;
  requestAnimationFrame(async () => {
    const deadline = performance.now() + SCRIPT_MS_PER_FRAME;
    let chars = 0;
    while (chars < CHARS_PER_FRAME && performance.now() < deadline) {
      const next = waiting.pop();
      if (!next) break;
      next.show();
      // Preact renders during this microtask, and may queue nested `Deferred` children.
      await undefined;
      chars += next.chars;
    }
    scheduled = false;
    schedule();
  });
}

/**
 * Renders its children in the first frame with time to spare, newest first, so that long text never blocks the page.
 */
export function Deferred({ chars, children }: { chars: number; children: ComponentChildren }) {
  const [shown, setShown] = useState(false);
  useLayoutEffect(() => {
    const job = { chars, show: () => setShown(true) };
    waiting.push(job);
    schedule();
    return () => void Object.assign(job, { chars: 0, show() {} });
  }, []);
  return shown ? children : null;
}
