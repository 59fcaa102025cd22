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
      // Preact draws it here, which may add what is inside it to the pile.
      await undefined;
      chars += next.chars;
    }
    scheduled = false;
    schedule();
  });
}

/** Shows its children in the first frame that has room, the latest first, so that much text never blocks the page. */
export function Gradual({ chars, children }: { chars: number; children: ComponentChildren }) {
  const [shown, setShown] = useState(false);
  useLayoutEffect(() => {
    const job = { chars, show: () => setShown(true) };
    waiting.push(job);
    schedule();
    return () => void Object.assign(job, { chars: 0, show() {} });
  }, []);
  return shown ? children : null;
}
