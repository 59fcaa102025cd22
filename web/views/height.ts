import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

export const FIRST_HEIGHT = 240;
export const MAX_INLINE_HEIGHT = 640;
/** A view takes a few steps to find its size, even if a card of the same answer is waiting. */
const STARTING_MS = 1_000;
const RETRY_MS = 250;

/** Follows the height that a view asks for, but not while that could move a card's button under the pointer. */
export function useSteadyHeight(stage: RefObject<HTMLElement | null>): [number, (pixels: number) => void] {
  const [height, setHeight] = useState(FIRST_HEIGHT);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const startedAt = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);

  function askFor(pixels: number): void {
    clearTimeout(timer.current);
    startedAt.current ??= performance.now();
    const isStarting = performance.now() - startedAt.current < STARTING_MS;
    const watched = isStarting
      ? stage.current?.parentElement
      : (stage.current?.getRootNode() as ShadowRoot | undefined);
    if (watched?.querySelector('.card, .view-request')) timer.current = setTimeout(askFor, RETRY_MS, pixels);
    else setHeight(Math.min(pixels, MAX_INLINE_HEIGHT));
  }
  return [height, askFor];
}
