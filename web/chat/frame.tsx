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
import { dropPanelEntry, useFullScreen } from './full-screen.ts';
import { Header, type View } from './header.tsx';
import { loaders } from './loaders.ts';
import { OnDemand } from './on-demand.tsx';
import { translator } from './strings.ts';
import { useUnread } from './unread.ts';

const FIELD = '.composer textarea';

interface FrameProps {
  element: TurnpikeChatElement;
  assistant: Assistant;
  inline: boolean;
  /** True once after each time that the page has called `focus()`. */
  takesFocus(): boolean;
}

/** Outside the shadow root, a key's target is not a text field, so the page would take typing for its shortcuts. */
function stopTypingPropagation(event: KeyboardEvent): void {
  if (!event.ctrlKey && !event.metaKey && event.key?.length === 1) event.stopPropagation();
}

/** The launcher and the panel with its header. */
export function Frame({ element, assistant, inline, takesFocus }: FrameProps) {
  const { strings, suggestions = [], open } = element;
  const shared = useMemo(() => ({ assistant, t: translator(strings), loaders }), [assistant, JSON.stringify(strings)]);
  const { t } = shared;
  const [view, setView] = useState<View>('chat');
  const unread = useUnread(assistant, view === 'inbox' && (inline || open));
  const root = useRef<HTMLDivElement>(null);
  const panel = useRef<HTMLElement>(null);
  // Undefined until a table has asked for room or the visitor has chosen.
  const [wide, setWide] = useState<boolean>();
  const heading = element.getAttribute('heading') || t('heading');
  const { theme, variables } = assistant.config?.appearance ?? {};
  const style = Object.entries(asObject(variables)).map(([name, value]) => [`--turnpike-${name}`, value]);

  // The focus follows what the visitor does, and never moves because a page loads or sets `open`.
  const focusNext = useRef('');
  useLayoutEffect(() => {
    if (takesFocus()) show('chat');
  });
  useLayoutEffect(() => {
    const target = focusNext.current && root.current?.querySelector<HTMLElement>(focusNext.current);
    if (!target) return;
    target.focus();
    focusNext.current = '';
  });
  function show(next: View) {
    focusNext.current = next === 'chat' ? FIELD : '.back';
    setView(next);
  }
  function setOpen(next: boolean, byBack = false) {
    focusNext.current = next ? `${FIELD}, .back` : '.launcher';
    element.open = next;
    if (!next && !byBack) dropPanelEntry();
  }
  const covers = useFullScreen(panel, open && !inline, () => setOpen(false, true));
  function openChat(chatId?: string, prompt?: string) {
    show('chat');
    setWide(undefined);
    void assistant.open(chatId, prompt);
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
            ref={panel}
            class={inline ? 'panel' : 'panel floating'}
            data-wide={wide || undefined}
            {...{ onneedsroom: () => setWide(wide ?? true) }}
            part="panel"
            {...(!inline && { role: 'dialog', 'aria-modal': covers || undefined })}
            aria-label={heading}
            {...dropZone}
            onKeyDown={onKeyDown}
            onKeyPress={stopTypingPropagation}
            onKeyUp={stopTypingPropagation}
          >
            {view === 'chat' && (
              <Button class="skip" onClick={() => panel.current?.querySelector<HTMLElement>(FIELD)?.focus()}>
                {t('skipToField')}
              </Button>
            )}
            <Header view={view} heading={heading} unread={unread} onShow={show} onNewChat={() => openChat()}>
              {!inline && !covers && (
                <IconButton
                  icon={wide ? 'narrow' : 'widen'}
                  label={t(wide ? 'narrow' : 'widen')}
                  onClick={() => setWide(!wide)}
                />
              )}
              {!inline && <IconButton icon="close" label={t('close')} onClick={() => setOpen(false)} />}
            </Header>
            {view === 'inbox' && assistant.config?.connectors && (
              <OnDemand class="above-inbox" loader={loaders.connectors} view="reconnect" props={{}} />
            )}
            {view === 'connections' && <OnDemand class="view" loader={loaders.connectors} view={view} props={{}} />}
            {view !== 'chat' && view !== 'connections' && (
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
