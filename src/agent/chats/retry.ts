import { wasRun } from '../calls/call.ts';
import type { Entry, Transcript, UserEntry } from './transcript.ts';

const fileIds = ({ attachments = [] }: Pick<UserEntry, 'attachments'>) => attachments.map(({ id }) => id).join();

/** Whether a message with a stored id asks for the answer again, and is no edit. */
export function isRetry(stored: Entry | undefined, sent: Pick<UserEntry, 'text' | 'attachments'>): boolean {
  return stored?.kind === 'user' && stored.text === sent.text && fileIds(stored) === fileIds(sent);
}

/** Call when a turn has ended or died. If it was a retry and left no word, write or open call, the old answer comes back. */
export function concludeRetry(chat: Transcript): void {
  const { replaced } = chat.memory;
  if (!replaced) return;
  chat.memory.replaced = undefined;
  const saidSomething = (entry: Entry) =>
    entry.kind !== 'user' &&
    entry.messageId === replaced.byMessageId &&
    entry.parts.some((part) =>
      part.type === 'call'
        ? !part.result || (!part.readOnly && wasRun(part))
        : part.type === 'text' && part.text.trim(),
    );
  if (!chat.entries.some(saidSomething)) chat.replaceFrom(replaced.position, replaced.entries);
}
