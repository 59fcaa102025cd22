import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Task } from '../../src/sdk/client/index.ts';
import { focusList } from '../chat/focus.ts';
import { Button, IconButton } from '../ui/controls.tsx';
import { usePanelContext } from './context.ts';
import { dateAndTime } from './dates.ts';
import { type Change, List } from './list.tsx';

const LISTED_TASKS = 500;

function Row({ task, change }: { task: Task; change: Change }) {
  const { assistant, t } = usePanelContext();
  const { tasks } = assistant.client;
  const { id, prompt, paused_because, next_run_at } = task;
  const [deleting, setDeleting] = useState<boolean>();
  const row = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (deleting !== undefined) row.current?.querySelector<HTMLElement>('button:last-child')?.focus();
  }, [deleting]);

  function remove(event: MouseEvent) {
    if (event.detail > 1) return;
    focusList(event);
    void change(tasks.delete(id));
  }
  const toggle = task.paused ? 'resume' : 'pause';
  const state = paused_because?.message ?? (next_run_at && t('nextRun', { time: dateAndTime(next_run_at) }));
  return (
    <li ref={row}>
      <div class="entry">
        <bdi class="prompt">{prompt}</bdi>
        <span class="muted">{deleting ? t('confirmDelete') : state}</span>
      </div>
      {deleting ? (
        <>
          <Button look="danger" onClick={remove}>
            {t('delete')}
          </Button>
          <Button onClick={() => setDeleting(false)}>{t('cancel')}</Button>
        </>
      ) : (
        <>
          {paused_because?.reason !== 'by_host' && (
            <Button aria-label={`${t(toggle)}: ${prompt}`} onClick={() => change(tasks[toggle](id))}>
              {t(toggle)}
            </Button>
          )}
          <IconButton icon="trash" label={`${t('delete')}: ${prompt}`} onClick={() => setDeleting(true)} />
        </>
      )}
    </li>
  );
}

export function Tasks() {
  const { assistant, t } = usePanelContext();
  return (
    <List
      icon="history"
      empty={t('noTasks')}
      load={async () => (await assistant.client.tasks.list({ limit: LISTED_TASKS })).data}
      row={(task, change) => <Row key={task.id} task={task} change={change} />}
    />
  );
}
