import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatSummary } from '../../src/sdk/client/index.ts';
import { focusList } from '../chat/focus.ts';
import { Button, IconButton, isComposing } from '../ui/controls.tsx';
import { usePanelContext } from './context.ts';
import { dateAndTime } from './dates.ts';
import { type Change, List } from './list.tsx';

type OnOpen = (chatId: string) => void;

function Row({ summary, change, onOpen }: { summary: ChatSummary; change: Change; onOpen: OnOpen }) {
  const { assistant, t } = usePanelContext();
  const { client, chat } = assistant;
  const { chatId, updatedAt } = summary;
  const title = summary.title || t('untitled');
  const [mode, setMode] = useState<'renaming' | 'deleting' | 'resting'>();
  const row = useRef<HTMLLIElement>(null);
  const rest = () => setMode('resting');

  useLayoutEffect(() => {
    if (!mode) return;
    row.current?.querySelector<HTMLElement>(mode === 'deleting' ? '.cancel' : 'input, button')?.focus();
    row.current?.querySelector('input')?.select();
  }, [mode]);

  function rename(event: Event) {
    event.preventDefault();
    const typed = row.current?.querySelector('input')?.value.trim();
    if (typed) void change(client.histories.rename(chatId, typed).then(rest));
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
          <input aria-label={t('chatTitle')} defaultValue={summary.title} maxLength={255} required />
          <Button look="primary" type="submit">
            {t('save')}
          </Button>
          {cancel}
        </form>
      ) : (
        <button type="button" class="entry" aria-current={chat.state.chatId === chatId} onClick={() => onOpen(chatId)}>
          <bdi class="name">{title}</bdi>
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

export function Histories({ onOpen }: { onOpen: OnOpen }) {
  const { assistant, t } = usePanelContext();
  return (
    <List
      icon="history"
      empty={t('noHistory')}
      load={assistant.client.histories.list}
      row={(summary, change) => <Row key={summary.chatId} summary={summary} change={change} onOpen={onOpen} />}
    />
  );
}
