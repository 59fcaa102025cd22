/** An element with attributes and children. Strings become text, never markup. */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== undefined && child !== false));
  return element;
}

const drawn = new WeakMap();

/** Makes `children` the content of an element. What has not changed stays in place, and focus is kept. */
export function fill(id, children) {
  const parent = document.getElementById(id);
  const focused = document.activeElement?.id;
  const before = [...parent.children];
  for (const [index, child] of children.entries()) {
    const markup = child.outerHTML;
    if (drawn.get(before[index]) === markup) continue;
    drawn.set(child, markup);
    if (before[index]) before[index].replaceWith(child);
    else parent.append(child);
  }
  for (const extra of before.slice(children.length)) extra.remove();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
