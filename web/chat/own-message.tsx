import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, IconButton, isComposing } from '../ui/controls.tsx';
import { useChatContext } from './context.ts';
import { focusComposer } from './focus.ts';

interface EditorProps {
  id: string;
  text: string;
  onCancel(): void;
}

/** It stays open until the server has the new text, so that a failure loses nothing. */
function Editor({ id, text, onCancel }: EditorProps) {
  const { assistant, t } = useChatContext();
  const field = useRef<HTMLTextAreaElement>(null);
  const [typed, setTyped] = useState(assistant.editOf(id) ?? text);
  const [sending, setSending] = useState(false);
  const canSend = typed.trim() !== '' && !sending;
  useLayoutEffect(() => {
    // An editor that comes back by itself leaves the focus where it is.
    if (assistant.editOf(id) === undefined) field.current?.focus();
  }, []);
  useLayoutEffect(() => {
    const box = field.current as HTMLTextAreaElement;
    box.style.height = '';
    box.style.height = `${box.scrollHeight}px`;
  }, [typed]);

  async function send(event: Event) {
    event.preventDefault();
    if (!canSend) return;
    if (typed.trim() === text) return onCancel();
    focusComposer(event);
    setSending(true);
    await assistant.chat.edit(id, typed);
    setSending(false);
  }
  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    if (event.key === 'Enter' && !event.shiftKey && event.target === field.current) void send(event);
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    onCancel();
  }
  return (
    <form class="editor" onSubmit={send} onKeyDown={onKeyDown}>
      <textarea
        ref={field}
        rows={1}
        dir="auto"
        aria-label={t('editedText')}
        value={typed}
        readOnly={sending}
        onInput={({ currentTarget: { value } }) => {
          setTyped(value);
          assistant.setEdit(id, value);
        }}
      />
      <p class="muted">{t('editAdvice')}</p>
      <Button onClick={onCancel}>{t('cancel')}</Button>
      <Button type="submit" look="primary" aria-disabled={!canSend}>
        {t('sendEdit')}
      </Button>
    </form>
  );
}

/** The text of a visitor's message. Give it the text as its `key`, so that a stored edit closes the editor. */
export function OwnText({ id, text }: { id: string; text: string }) {
  const { assistant, t } = useChatContext();
  const kept = assistant.editOf(id)?.trim();
  const [editing, setEditing] = useState(kept !== undefined && kept !== text ? true : undefined);
  const row = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!editing) assistant.setEdit(id);
    if (editing === false) row.current?.querySelector('button')?.focus();
  }, [editing]);
  if (editing) return <Editor id={id} text={text} onCancel={() => setEditing(false)} />;
  return (
    <div ref={row} class="own">
      <p class="bubble" dir="auto">
        {text}
      </p>
      <IconButton icon="pencil" label={t('edit')} onClick={() => setEditing(true)} />
    </div>
  );
}
