import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from '../ui/icon.tsx';

interface FoldProps {
  class: string;
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** What is folded away is not drawn. */
export function Fold({ class: name, summary, children }: FoldProps) {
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
