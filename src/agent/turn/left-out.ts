import { wasRun } from '../calls/call.ts';
import { callsOf, type Entry, type UserEntry } from '../chats/transcript.ts';

const LEFT_OUT = '[A message and its answer are left out here, because the model provider refused them.]';

export const messagesOf = (entries: readonly Entry[]): UserEntry[] => entries.filter((entry) => entry.kind === 'user');

/**
 * The entries with a note in place of each exchange that was left out, or is among `more`. The latest exchange always
 * stays, and so does each entry's position.
 */
export function withoutRefused(entries: readonly Entry[], more: readonly UserEntry[] = []): readonly Entry[] {
  const isLeftOut = (entry: Entry) => entry.kind === 'user' && (entry.refusal === 'left_out' || more.includes(entry));
  if (!entries.some(isLeftOut)) return entries;
  const latest = entries.findLast((entry) => entry.kind === 'user');
  const withCurrentPage = messagesOf(entries).findLast(({ pageContext }) => pageContext !== undefined);
  let note: UserEntry | undefined;
  return entries.map((entry) => {
    if (entry.kind === 'user') {
      const { kind, id, pageContext } = entry;
      const page = entry === withCurrentPage && { pageContext };
      note = entry !== latest && isLeftOut(entry) ? { kind, id, text: LEFT_OUT, ...page } : undefined;
      return note ?? entry;
    }
    if (!note) return entry;
    // The model must still know what has been changed, or it might make the change again.
    for (const call of callsOf(entry)) {
      if (!call.readOnly && wasRun(call)) note.text += `\n[${call.name} was called. Status: ${call.result?.status}.]`;
    }
    return { kind: 'calls', messageId: entry.messageId, parts: [] };
  });
}

/** The entries without any page, if the current one came with an earlier message that was refused. */
export function withoutRefusedPage(entries: readonly Entry[]): readonly Entry[] | undefined {
  const messages = messagesOf(entries);
  const described = messages.findLast(({ pageContext }) => pageContext !== undefined);
  if (!described?.pageContext || !described.refusal || described === messages.at(-1)) return undefined;
  return entries.map((entry) => (entry.kind === 'user' ? { ...entry, pageContext: undefined } : entry));
}
