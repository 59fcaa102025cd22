import type { RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';

/** Where `frame.css` has the launcher's panel cover the page. */
const SMALL_SCREEN = '(width <= 520px) or (height <= 420px)';
const FOCUSABLE = 'a[href], button, input, select, textarea, summary, iframe, [tabindex]';

/** Whether the tab's current history entry is the one that was added for the panel. */
const isPanelEntry = () => history.state?.turnpikePanel === location.href;

/** Takes the panel's entry off the tab's history. Only for the visitor's own closing: a page's script may be navigating. */
export function dropPanelEntry(): void {
  if (isPanelEntry()) history.back();
}

function keepFocusInside(panel: HTMLElement, event: KeyboardEvent): void {
  const focused = (panel.getRootNode() as ShadowRoot).activeElement;
  // A dialog of the page's own may have opened above the panel.
  if (event.key !== 'Tab' || (!focused && document.activeElement !== document.body)) return;
  const stops = [...panel.querySelectorAll<HTMLElement>(FOCUSABLE)].filter(
    (it) => it.tabIndex >= 0 && it.checkVisibility(),
  );
  if (event.shiftKey) stops.reverse();
  const onward = event.shiftKey ? Node.DOCUMENT_POSITION_PRECEDING : Node.DOCUMENT_POSITION_FOLLOWING;
  if (focused && stops.some((stop) => focused.compareDocumentPosition(stop) & onward)) return;
  event.preventDefault();
  stops[0]?.focus();
}

/** While an open panel covers a small screen, Tab stays inside it and Back closes it. Returns whether it covers it. */
export function useFullScreen(panel: RefObject<HTMLElement | null>, isOpen: boolean, onBack: () => void): boolean {
  const [small, setSmall] = useState(false);
  useLayoutEffect(() => {
    const query = matchMedia(SMALL_SCREEN);
    query.onchange = () => setSmall(query.matches);
    setSmall(query.matches);
    return () => {
      query.onchange = null;
    };
  }, []);
  const covers = small && isOpen;
  useLayoutEffect(() => {
    if (!covers) return;
    const uncovered = new AbortController();
    const { signal } = uncovered;
    // The page's router finds its own state in the new entry, and the same address.
    if (!isPanelEntry()) history.pushState({ ...history.state, turnpikePanel: location.href }, '');
    addEventListener('popstate', () => isPanelEntry() || onBack(), { signal });
    addEventListener('keydown', (event) => panel.current && keepFocusInside(panel.current, event), {
      signal,
      capture: true,
    });
    return () => uncovered.abort();
  }, [covers]);
  return covers;
}
