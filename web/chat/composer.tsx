import { useLayoutEffect, useRef } from 'preact/hooks';
import { Callout, IconButton, isComposing } from '../ui/controls.tsx';
import { asObject } from '../ui/json.ts';
import { isBusy } from './assistant.ts';
import { useChatContext } from './context.ts';
import { AttachButton, PendingFiles, pasteFiles } from './files.tsx';
import { Problem } from './problem.tsx';

function ModelPicker() {
  const { assistant, t } = useChatContext();
  const { models = [], default_model, appearance } = assistant.config ?? {};
  if (models.length < 2 || asObject(appearance?.chrome).modelSelect === false) return null;
  return (
    <select
      aria-label={t('model')}
      value={assistant.chat.options.model ?? default_model}
      onChange={({ currentTarget }) => assistant.setModel(currentTarget.value)}
    >
      {models.map(({ id, label }) => (
        <option key={id} value={id}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Composer() {
  const { assistant, t } = useChatContext();
  const { draft, hasDraft, error, chat } = assistant;
  const field = useRef<HTMLTextAreaElement>(null);
  const stops = isBusy(chat.state) && !hasDraft;

  useLayoutEffect(() => {
    if (!field.current) return;
    field.current.style.height = '';
    if (draft) field.current.style.height = `${field.current.scrollHeight}px`;
  }, [draft]);

  /** Returns the focus to the text field, because the pressed button may disappear. */
  function act(action: Promise<void>) {
    void action;
    if (field.current) field.current.value = assistant.draft;
    field.current?.focus();
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    act(assistant.sendDraft());
  }

  return (
    <div class="footer">
      {chat.state.status === 'reconnecting' && (
        <Callout icon="spinner">{t(chat.state.stopPending ? 'stopPending' : 'reconnecting')}</Callout>
      )}
      {error && <Problem error={error} draftKept={hasDraft} onRetry={() => act(assistant.retry())} />}
      {assistant.draftHeld && hasDraft && <Callout>{t('draftHeld')}</Callout>}
      <PendingFiles />
      <div class="composer" part="composer">
        <textarea
          ref={field}
          rows={1}
          dir="auto"
          enterkeyhint="send"
          aria-label={t('message')}
          placeholder={t('placeholder')}
          value={draft}
          onInput={({ currentTarget }) => assistant.setDraft(currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => pasteFiles(event, assistant.attachments)}
        />
        <AttachButton />
        <ModelPicker />
        <IconButton
          look="primary"
          icon={stops ? 'stop' : 'up'}
          label={t(stops ? 'stop' : 'send')}
          aria-disabled={!stops && !assistant.canSendDraft}
          // The second click of a double click on Send would land on Stop.
          onClick={({ detail }) => detail < 2 && act(stops ? chat.stop() : assistant.sendDraft())}
        />
      </div>
    </div>
  );
}
