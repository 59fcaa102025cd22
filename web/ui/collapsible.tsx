import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

interface CollapsibleProps {
  class: string;
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** A `<details>` whose content is rendered only while it is open. */
export function Collapsible({ class: name, summary, children }: CollapsibleProps) {
  const [open, setOpen] = useState(false);
  return (
    <details class={`fold ${name}`} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        {summary}
        <Icon name="chevron" />
      </summary>
      {open && <div class="folded">{children}</div>}
    </details>
  );
}
