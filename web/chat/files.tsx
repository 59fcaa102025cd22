import { useRef, useState } from 'preact/hooks';
import type { FilePart } from '../../src/sdk/client/index.ts';
import { IconButton } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import type { Attachment, Attachments } from './attachments.ts';
import { useChatContext } from './context.ts';
import { focusComposer } from './focus.ts';

const iconOf = ({ mediaType }: FilePart) => (mediaType.startsWith('image/') ? 'image' : 'file');

function Label({ name, note }: { name: string; note?: string | false }) {
  return (
    <span>
      <bdi title={name}>{name}</bdi> {note && <span class="muted">{note}</span>}
    </span>
  );
}

export function SentFile({ part }: { part: FilePart }) {
  const { t } = useChatContext();
  return (
    <div class="file">
      <Icon name={iconOf(part)} />
      <Label name={part.name} note={part.truncated && t('fileCut')} />
    </div>
  );
}

function PendingFile({ item }: { item: Attachment }) {
  const { assistant, t } = useChatContext();
  const { name, part, error } = item;
  const note = error ? t.code(`error.${error.code}`, error.message) : part ? part.notice : t('fileReading');
  function onClick(event: Event) {
    focusComposer(event);
    assistant.attachments.remove(item);
  }
  return (
    <li class={error ? 'file failed' : 'file'} aria-atomic="true">
      <Icon name={error ? 'warning' : part ? iconOf(part) : 'spinner'} />
      <Label name={name} note={note} />
      <IconButton icon="close" label={t('removeFile', { name })} onClick={onClick} />
    </li>
  );
}

/** The list is rendered even when empty, or a screen reader would miss the first file. */
export function PendingFiles() {
  const { assistant, t } = useChatContext();
  return (
    <ul class="tray" aria-label={t('attachments')} aria-live="polite">
      {assistant.attachments.items.map((item) => (
        <PendingFile key={item.key} item={item} />
      ))}
    </ul>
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
