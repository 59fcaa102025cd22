import { Fragment } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatSummary } from '../../src/sdk/client/index.ts';
import { focusList } from '../chat/focus.ts';
import type { PanelProps } from '../chat/menu.tsx';
import { Button, Callout, IconButton, isComposing } from '../ui/controls.tsx';
import { usePanelContext } from './context.ts';
import { dateAndTime, periodOf } from './dates.ts';
import { type Change, List } from './list.tsx';

const TYPING_PAUSE_MS = 250;

function Row({ summary, change, onOpen }: { summary: ChatSummary; change: Change } & PanelProps) {
  const { assistant, t } = usePanelContext();
  const { client, chat } = assistant;
  const { chatId, updatedAt } = summary;
  const title = summary.title || t('untitled');
  const [mode, setMode] = useState<'renaming' | 'deleting' | 'resting'>();
  const [blank, setBlank] = useState(false);
  const row = useRef<HTMLLIElement>(null);
  function rest() {
    setMode('resting');
    setBlank(false);
  }

  useLayoutEffect(() => {
    if (!mode) return;
    row.current?.querySelector<HTMLElement>(mode === 'deleting' ? '.cancel' : 'input, button')?.focus();
    row.current?.querySelector('input')?.select();
  }, [mode]);

  function rename(event: Event) {
    event.preventDefault();
    const typed = row.current?.querySelector('input')?.value.trim();
    setBlank(!typed);
    if (typed) void change(client.histories.rename(chatId, typed).then(rest)).then(() => chat.refresh());
  }
  function remove(event: MouseEvent) {
    if (event.detail > 1) return;
    focusList(event);
    void change(client.histories.delete(chatId).then(() => (chat.state.chatId === chatId ? chat.open() : undefined)));
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Escape' || isComposing(event) || (mode !== 'renaming' && mode !== 'deleting')) return;
    event.stopPropagation();
    rest();
  }
  const cancel = (
    <Button class="cancel" onClick={rest}>
      {t('cancel')}
    </Button>
  );

  return (
    <li ref={row} class={chat.state.chatId === chatId ? 'current' : undefined} onKeyDown={onKeyDown}>
      {mode === 'renaming' ? (
        <form onSubmit={rename}>
          <input aria-label={t('chatTitle')} defaultValue={summary.title} maxLength={255} aria-invalid={blank} />
          <Button look="primary" type="submit">
            {t('save')}
          </Button>
          {cancel}
          {blank && <Callout tone="danger">{t('blankTitle')}</Callout>}
        </form>
      ) : (
        <button type="button" class="entry" aria-current={chat.state.chatId === chatId} onClick={() => onOpen(chatId)}>
          <bdi class="name">{title}</bdi>
          {summary.match && <bdi class="match muted">{summary.match}</bdi>}
          <span class="muted">{mode === 'deleting' ? t('confirmDelete') : dateAndTime(updatedAt)}</span>
        </button>
      )}
      {mode === 'deleting' && (
        <>
          <Button look="danger" onClick={remove}>
            {t('delete')}
          </Button>
          {cancel}
        </>
      )}
      {mode !== 'renaming' && mode !== 'deleting' && (
        <>
          <IconButton icon="pencil" label={`${t('rename')}: ${title}`} onClick={() => setMode('renaming')} />
          <IconButton icon="trash" label={`${t('delete')}: ${title}`} onClick={() => setMode('deleting')} />
        </>
      )}
    </li>
  );
}

export function Histories({ onOpen }: PanelProps) {
  const { assistant, t } = usePanelContext();
  const [search, setSearch] = useState('');
  const typing = useRef<ReturnType<typeof setTimeout>>(undefined);
  function onInput({ currentTarget: { value } }: { currentTarget: HTMLInputElement }) {
    clearTimeout(typing.current);
    typing.current = setTimeout(() => setSearch(value.trim()), TYPING_PAUSE_MS);
  }
  return (
    <>
      <div class="search">
        <input
          type="search"
          aria-label={t('searchChats')}
          placeholder={t('searchChats')}
          maxLength={200}
          onInput={onInput}
        />
      </div>
      <List
        icon="history"
        empty={t(search ? 'noMatches' : 'noHistory')}
        load={() => assistant.client.histories.list({ search })}
        version={search}
        row={(summary, change, previous) => {
          const period = periodOf(summary.updatedAt, t);
          return (
            <Fragment key={summary.chatId}>
              {period !== (previous && periodOf(previous.updatedAt, t)) && (
                <li class="period">
                  <h3>{period}</h3>
                </li>
              )}
              <Row summary={summary} change={change} onOpen={onOpen} />
            </Fragment>
          );
        }}
      />
    </>
  );
}
