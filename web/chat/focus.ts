/** Moves the focus off a button that is about to be removed. It would otherwise jump to the top of the page. */
function passFocus({ currentTarget }: Event, selectors: string[], skip?: Element | null): void {
  const root = (currentTarget as Element).getRootNode() as ShadowRoot;
  const candidates = selectors.flatMap((selector) => [...root.querySelectorAll<HTMLElement>(selector)]);
  candidates.find((candidate) => candidate !== skip)?.focus({ preventScroll: !skip });
}

/** On a touch screen, a focused field would raise the keyboard over the answer. */
const defaultFocusTarget = () => (matchMedia('(pointer: coarse)').matches ? '.scroller' : '.composer textarea');

export const focusComposer = (event: Event): void => passFocus(event, [defaultFocusTarget()]);

/** Focuses the next card and not its buttons, so that a held key cannot decide it. */
export const focusNextCard = (event: Event): void =>
  passFocus(event, ['.card', defaultFocusTarget()], (event.currentTarget as Element).closest('.card'));

export const focusList = (event: Event): void => passFocus(event, ['.list']);
