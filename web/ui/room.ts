/** Tells the panel around a table's box if the table does not fit, so that the panel can widen. */
export function askForRoom(box: Element | null): void {
  // Measuring in the next frame forces no layout of its own in the middle of a render.
  requestAnimationFrame(() => {
    if (box && box.scrollWidth > box.clientWidth) box.dispatchEvent(new Event('needsroom', { bubbles: true }));
  });
}
