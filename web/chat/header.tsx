import type { ComponentChildren } from 'preact';
import { Button, IconButton } from '../ui/controls.tsx';
import { useChatContext } from './context.ts';
import { Menu, type PanelName } from './menu.tsx';

export type View = 'chat' | PanelName;

interface HeaderProps {
  view: View;
  heading: string;
  unread: number;
  onShow(view: View): void;
  onNewChat(): void;
  /** The buttons of the launcher's panel. */
  children: ComponentChildren;
}

export function Header({ view, heading, unread, onShow, onNewChat, children }: HeaderProps) {
  const { assistant, t } = useChatContext();
  const { title } = assistant.chat.state;
  return (
    <div class="header" part="header">
      {view !== 'chat' && <IconButton class="back" icon="back" label={t('back')} onClick={() => onShow('chat')} />}
      <div class="titles">
        <h2>{view === 'chat' ? heading : t(view)}</h2>
        {view === 'chat' && title && (
          <p class="muted" title={title}>
            <bdi>{title}</bdi>
          </p>
        )}
      </div>
      {view === 'chat' && (
        <>
          <IconButton icon="plus" label={t('newChat')} onClick={onNewChat} />
          <span class="with-count">
            <IconButton
              icon="inbox"
              label={unread ? t('inboxUnread', { count: unread }) : t('inbox')}
              onClick={() => onShow('inbox')}
            />
            {unread > 0 && (
              <span class="unread" aria-hidden="true">
                {unread > 99 ? '99+' : unread}
              </span>
            )}
          </span>
          <IconButton icon="history" label={t('history')} onClick={() => onShow('history')} />
          <Menu onPick={onShow} />
        </>
      )}
      {view === 'inbox' && (
        <Button look="quiet" onClick={() => onShow('tasks')}>
          {t('tasks')}
        </Button>
      )}
      {children}
    </div>
  );
}
