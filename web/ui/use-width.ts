import type { RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** The width of an element in pixels, as it changes. It is 0 until the element is laid out. */
export function useWidth(box: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    // Rendering inside the observer's callback could resize the element again, which browsers report as an error.
    const observer = new ResizeObserver(() => requestAnimationFrame(() => setWidth(element.offsetWidth)));
    observer.observe(element);
    setWidth(element.offsetWidth);
    return () => observer.disconnect();
  }, []);
  return width;
}
