import { useRef, useState } from 'preact/hooks';
import type { FilePart } from '../../src/sdk/client/index.ts';
import { Button, Callout, IconButton } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import type { Attachment, Attachments, FileProblem } from './attachments.ts';
import { useChatContext } from './context.ts';
import { focusComposer } from './focus.ts';
import { Thumbnail } from './thumbnail.tsx';

function Picture({ part, url = part.url }: { part: FilePart; url?: string }) {
  return url ? <Thumbnail dataUrl={url} /> : <Icon name={part.mediaType.startsWith('image/') ? 'image' : 'file'} />;
}

function Label({ name, note }: { name: string; note?: string | false }) {
  return (
    <span>
      <bdi title={name}>{name}</bdi> {note && <span class="muted">{note}</span>}
    </span>
  );
}

/** `url` is an image's content, if it was sent from this page. */
export function SentFile({ part, url }: { part: FilePart; url?: string }) {
  const { t } = useChatContext();
  return (
    <div class="file">
      <Picture part={part} url={url} />
      <Label name={part.name} note={part.truncated && t('fileCut')} />
    </div>
  );
}

function PendingFile({ item }: { item: Attachment }) {
  const { assistant, t } = useChatContext();
  const { attachments } = assistant;
  const { name, part, problem } = item;
  const explain = (problem: FileProblem) =>
    problem.kind === 'error'
      ? t.code(`error.${problem.error.code}`, problem.error.message)
      : t(`file.${problem.kind}`, { count: attachments.maxFiles });
  const onClick = (action: () => void) => (event: Event) => {
    focusComposer(event);
    action();
  };
  const readings = problem?.kind === 'encoding' && problem.readings;
  return (
    <li class={readings ? 'file asking' : problem ? 'file failed' : 'file'} aria-atomic="true">
      {part ? <Picture part={part} /> : <Icon name={problem ? 'warning' : 'spinner'} />}
      <Label name={name} note={problem ? explain(problem) : part ? part.notice : t('fileReading')} />
      {attachments.canRetry(item) && (
        <IconButton icon="retry" label={t('retryFile', { name })} onClick={onClick(() => attachments.read(item))} />
      )}
      <IconButton icon="close" label={t('removeFile', { name })} onClick={onClick(() => attachments.remove(item))} />
      {readings && (
        <div class="readings">
          {readings.map(({ charset, preview }) => (
            <Button key={charset} title={charset} onClick={onClick(() => attachments.read(item, charset))}>
              {preview}
            </Button>
          ))}
        </div>
      )}
    </li>
  );
}

/** The list is rendered even when empty, or a screen reader would miss the first file. */
export function PendingFiles() {
  const { assistant, t } = useChatContext();
  const { attachments } = assistant;
  const { items, refused, heldMessage } = attachments;
  function sendWithout(event: Event) {
    focusComposer(event);
    for (const item of refused) attachments.remove(item);
    void assistant.sendDraft();
  }
  return (
    <>
      <ul class="tray" aria-label={t('attachments')} aria-live="polite">
        {items.map((item) => (
          <PendingFile key={item.key} item={item} />
        ))}
      </ul>
      {heldMessage && refused.length > 0 && assistant.hasDraft && (
        <Callout tone="danger" action={<Button onClick={sendWithout}>{t('sendWithoutFiles')}</Button>}>
          {t('filesRefused', { names: refused.map(({ name }) => name).join(', ') })}
        </Callout>
      )}
    </>
  );
}

export function AttachButton() {
  const { assistant, t } = useChatContext();
  const picker = useRef<HTMLInputElement>(null);
  function onChange({ currentTarget }: { currentTarget: HTMLInputElement }) {
    assistant.attachments.add(currentTarget.files ?? []);
    // Otherwise the same file could not be picked again.
    currentTarget.value = '';
  }
  return (
    <>
      <IconButton class="attach" icon="clip" label={t('attach')} onClick={() => picker.current?.click()} />
      <input ref={picker} type="file" multiple hidden onChange={onChange} />
    </>
  );
}

export function pasteFiles(event: ClipboardEvent, attachments: Attachments): void {
  const { files, types } = event.clipboardData as DataTransfer;
  // Word and Excel copy a picture of the selection along with its text.
  if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
  event.preventDefault();
  attachments.add(files);
}

/** Props for an element on which files can be dropped. */
export function useDropZone(onFiles: (files: FileList) => void) {
  const [isOver, setOver] = useState(false);
  function follow(event: DragEvent) {
    if (!event.dataTransfer?.types.includes('Files')) return;
    // Keep the browser and the page's own drop zones from handling the file too.
    event.preventDefault();
    event.stopPropagation();
    setOver(event.type === 'dragover');
    if (event.type === 'drop') onFiles(event.dataTransfer.files);
  }
  return { onDragOver: follow, onDragLeave: follow, onDrop: follow, 'data-dropping': isOver || undefined };
}
