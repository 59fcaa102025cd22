/** For a button that is about to go: the focus would otherwise fall back to the top of the page. */
function passFocus({ currentTarget }: Event, selectors: string[], skip?: Element | null): void {
  const root = (currentTarget as Element).getRootNode() as ShadowRoot;
  const candidates = selectors.flatMap((selector) => [...root.querySelectorAll<HTMLElement>(selector)]);
  candidates.find((candidate) => candidate !== skip)?.focus({ preventScroll: !skip });
}

/** On a touch screen, a focused field would raise the keyboard over the answer. */
const restingPlace = () => (matchMedia('(pointer: coarse)').matches ? '.scroller' : 'textarea');

export const focusComposer = (event: Event): void => passFocus(event, [restingPlace()]);

/** To the card itself and never to its buttons, so that a held key decides nothing. */
export const focusNextCard = (event: Event): void =>
  passFocus(event, ['.card', restingPlace()], (event.currentTarget as Element).closest('.card'));

export const focusList = (event: Event): void => passFocus(event, ['.list']);
