import { focusList } from '../chat/focus.ts';
import { Button } from '../ui/controls.tsx';
import { usePanelContext } from './context.ts';
import { List } from './list.tsx';

export function Notes() {
  const { assistant, t } = usePanelContext();
  const { notes } = assistant.client;
  return (
    <List
      icon="pencil"
      intro={t('notesIntro')}
      empty={t('noNotes')}
      load={notes.list}
      row={({ id, text }, change) => (
        <li key={id}>
          <div class="entry">
            <span dir="auto">{text}</span>
          </div>
          <Button
            aria-label={`${t('forget')}: ${text}`}
            onClick={(event) => {
              focusList(event);
              void change(notes.delete(id));
            }}
          >
            {t('forget')}
          </Button>
        </li>
      )}
    />
  );
}
