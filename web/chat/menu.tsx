import { useRef, useState } from 'preact/hooks';
import type { Config } from '../../src/sdk/client/index.ts';
import { Button, IconButton } from '../ui/controls.tsx';
import { Icon, type IconName } from '../ui/icon.tsx';
import { useChatContext } from './context.ts';

/** The name of a panel's view in `web/panels/main.tsx`, and of the string that is its heading. */
export type PanelName = 'history' | 'inbox' | 'tasks' | 'connections' | 'permissions' | 'notes';

export interface PanelProps {
  /** Goes back to the conversation, and shows this chat. If it is empty, `prompt` goes into the field. */
  onOpen(chatId: string, prompt?: string): void;
}

const ENTRIES: { name: PanelName; icon: IconName; isOffered?(config: Config): boolean }[] = [
  { name: 'tasks', icon: 'calendar' },
  { name: 'connections', icon: 'link', isOffered: (config) => Boolean(config.connectors) },
  { name: 'permissions', icon: 'shield' },
  { name: 'notes', icon: 'pencil', isOffered: ({ memory }) => memory },
];

/** The panels that have no button of their own in the header. */
export function Menu({ onPick }: { onPick(name: PanelName): void }) {
  const { assistant, t } = useChatContext();
  const { config } = assistant;
  const [open, setOpen] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  const toggle = () => box.current?.querySelector('button');
  function onKeyDown(event: KeyboardEvent) {
    if (!open || event.key !== 'Escape') return;
    event.stopPropagation();
    setOpen(false);
    toggle()?.focus();
  }
  return (
    <div
      ref={box}
      class="menu"
      role="group"
      onKeyDown={onKeyDown}
      onFocusOut={({ relatedTarget }) => box.current?.contains(relatedTarget as Node) || setOpen(false)}
      // Safari gives a clicked button no focus, and the menu closes when it loses that.
      onMouseDown={(event) => {
        event.preventDefault();
        toggle()?.focus();
      }}
    >
      <IconButton icon="more" label={t('more')} aria-expanded={open} onClick={() => setOpen(!open)} />
      {open && (
        <div>
          {ENTRIES.filter(({ isOffered }) => !isOffered || (config && isOffered(config))).map(({ name, icon }) => (
            <Button key={name} look="quiet" onClick={() => onPick(name)}>
              <Icon name={icon} />
              {t(name)}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
