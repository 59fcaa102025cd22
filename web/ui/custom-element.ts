/** Gives an element a property that reads and writes an attribute, keeping what the page set before this script ran. */
export function mirrorAttribute(element: HTMLElement, name: string): void {
  const early = Reflect.get(element, name);
  const set = (next: unknown) => (next ? element.setAttribute(name, String(next)) : element.removeAttribute(name));
  Object.defineProperty(element, name, { get: () => element.getAttribute(name), set, configurable: true });
  if (early) set(early);
}

/** Calls `onSet` after each write to a property, keeping what the page set before this script ran. */
export function watchProperty(element: HTMLElement, name: string, onSet: () => void): void {
  let value = Reflect.get(element, name);
  const set = (next: unknown) => {
    value = next;
    onSet();
  };
  Object.defineProperty(element, name, { get: () => value, set, configurable: true });
}

/** Dispatches an event that bubbles out of any shadow roots to the host's page. */
export function emit(element: HTMLElement, type: string, detail?: object): void {
  element.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
}
