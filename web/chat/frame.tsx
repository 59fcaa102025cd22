import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Button, IconButton, isComposing } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { asObject } from '../ui/json.ts';
import { Announcer } from './announcer.tsx';
import type { TurnpikeChatElement } from './api.ts';
import { type Assistant, needsVisitor } from './assistant.ts';
import { Composer } from './composer.tsx';
import { ChatContext } from './context.ts';
import { Conversation } from './conversation.tsx';
import { useDropZone } from './files.tsx';
import { loaders } from './loaders.ts';
import { Menu, type PanelName } from './menu.tsx';
import { OnDemand } from './on-demand.tsx';
import { translator } from './strings.ts';
import { useUnread } from './unread.ts';

type View = 'chat' | PanelName;

interface FrameProps {
  element: TurnpikeChatElement;
  assistant: Assistant;
  inline: boolean;
}

/** Outside the shadow root, a key's target is not a text field, so the page would take typing for its shortcuts. */
function stopTypingPropagation(event: KeyboardEvent): void {
  if (!event.ctrlKey && !event.metaKey && event.key?.length === 1) event.stopPropagation();
}

/** The launcher and the panel with its header. */
export function Frame({ element, assistant, inline }: FrameProps) {
  const { strings, suggestions = [], open } = element;
  const shared = useMemo(() => ({ assistant, t: translator(strings), loaders }), [assistant, JSON.stringify(strings)]);
  const { t } = shared;
  const [view, setView] = useState<View>('chat');
  const unread = useUnread(assistant, view === 'inbox' && (inline || open));
  const root = useRef<HTMLDivElement>(null);
  const heading = element.getAttribute('heading') || t('heading');
  const { theme, variables } = assistant.config?.appearance ?? {};
  const style = Object.entries(asObject(variables)).map(([name, value]) => [`--turnpike-${name}`, value]);

  // The focus follows what the visitor does, and never moves because a page loads or sets `open`.
  const focusNext = useRef('');
  useLayoutEffect(() => {
    const target = focusNext.current && root.current?.querySelector<HTMLElement>(focusNext.current);
    if (!target) return;
    target.focus();
    focusNext.current = '';
  });
  function show(next: View) {
    focusNext.current = next === 'chat' ? 'textarea' : '.back';
    setView(next);
  }
  function setOpen(next: boolean) {
    focusNext.current = next ? 'textarea, .back' : '.launcher';
    element.open = next;
  }
  function openChat(chatId?: string) {
    show('chat');
    void assistant.chat.open(chatId);
  }
  const dropZone = useDropZone((files) => {
    show('chat');
    assistant.attachments.add(files);
  });
  function onKeyDown(event: KeyboardEvent) {
    stopTypingPropagation(event);
    if (event.key !== 'Escape' || isComposing(event) || (inline && view === 'chat')) return;
    event.stopPropagation();
    if (view === 'chat') setOpen(false);
    else show('chat');
  }

  return (
    <ChatContext.Provider value={shared}>
      <div
        ref={root}
        class="theme"
        data-theme={element.getAttribute('theme') ?? theme}
        style={Object.fromEntries(style)}
      >
        {inline || open ? (
          <section
            class={inline ? 'panel' : 'panel floating'}
            part="panel"
            role={inline ? undefined : 'dialog'}
            aria-label={heading}
            {...dropZone}
            onKeyDown={onKeyDown}
            onKeyPress={stopTypingPropagation}
            onKeyUp={stopTypingPropagation}
          >
            <div class="header" part="header">
              {view !== 'chat' && (
                <IconButton class="back" icon="back" label={t('back')} onClick={() => show('chat')} />
              )}
              <h2>{view === 'chat' ? heading : t(view)}</h2>
              {view === 'chat' && (
                <>
                  <IconButton icon="plus" label={t('newChat')} onClick={() => openChat()} />
                  <span class="with-count">
                    <IconButton
                      icon="inbox"
                      label={unread ? t('inboxUnread', { count: unread }) : t('inbox')}
                      onClick={() => show('inbox')}
                    />
                    {unread > 0 && (
                      <span class="unread" aria-hidden="true">
                        {unread > 99 ? '99+' : unread}
                      </span>
                    )}
                  </span>
                  <IconButton icon="history" label={t('history')} onClick={() => show('history')} />
                  <Menu onPick={show} />
                </>
              )}
              {view === 'inbox' && (
                <Button look="quiet" onClick={() => show('tasks')}>
                  {t('tasks')}
                </Button>
              )}
              {!inline && <IconButton icon="close" label={t('close')} onClick={() => setOpen(false)} />}
            </div>
            {view !== 'chat' && (
              <OnDemand key={view} class="view" loader={loaders.panels} view={view} props={{ onOpen: openChat }} />
            )}
            {view === 'chat' && <Conversation key={assistant.chat.state.chatId} suggestions={suggestions} />}
            {view === 'chat' && <Composer />}
          </section>
        ) : (
          <button type="button" class="launcher" part="launcher" aria-label={t('open')} onClick={() => setOpen(true)}>
            <Icon name="chat" />
            {(needsVisitor(assistant.chat.state) || unread > 0) && <span class="dot" />}
          </button>
        )}
        <Announcer />
      </div>
    </ChatContext.Provider>
  );
}
