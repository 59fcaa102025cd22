/** The variables of MCP Apps, and the element's colours that fill them. */
const COLORS = {
  'background-primary': 'background',
  'background-secondary': 'surface',
  'background-tertiary': 'border',
  'text-primary': 'text',
  'text-secondary': 'muted',
  'text-tertiary': 'muted',
  'text-info': 'accent',
  'text-success': 'success',
  'text-warning': 'warning',
  'text-danger': 'danger',
  'border-primary': 'border',
  'border-secondary': 'border',
  'ring-primary': 'accent',
};

const prefersDark = () => matchMedia('(prefers-color-scheme: dark)');

/** The element's look at `node`, as fields of a view's `hostContext`. */
export function themeAt(node: HTMLElement) {
  // The variables hold `light-dark()`, which only a property that uses them resolves.
  const probe = node.appendChild(document.createElement('span'));
  const style = getComputedStyle(probe);
  const variables: Record<string, string> = {
    '--font-sans': style.fontFamily,
    '--font-mono': style.getPropertyValue('--mono'),
    '--border-radius-lg': style.getPropertyValue('--radius'),
  };
  for (const [name, own] of Object.entries(COLORS)) {
    probe.style.color = `var(--${own})`;
    variables[`--color-${name}`] = style.color;
  }
  const isDark = style.colorScheme === 'dark' || (style.colorScheme !== 'light' && prefersDark().matches);
  probe.remove();
  return { theme: isDark ? 'dark' : 'light', styles: { variables } };
}

/** Calls `onChange` when the device, the element or the page has changed the look at `node`, until `signal` aborts. */
export function watchTheme(node: HTMLElement, onChange: () => void, signal: AbortSignal): void {
  let known = JSON.stringify(themeAt(node));
  function check() {
    const before = known;
    known = JSON.stringify(themeAt(node));
    if (known !== before) onChange();
  }
  const observer = new MutationObserver(check);
  const { host } = node.getRootNode() as ShadowRoot;
  for (const target of [node.closest('.theme'), host, document.body, document.documentElement]) {
    if (target) observer.observe(target, { attributes: true });
  }
  prefersDark().addEventListener('change', check, { signal });
  signal.addEventListener('abort', () => observer.disconnect());
}
