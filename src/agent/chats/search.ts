import { setImmediate } from 'node:timers/promises';
import type { Db } from '../../infra/store/store.ts';
import { fold, oneLine } from '../../util/text.ts';
import { parseEntry } from './stored.ts';
import type { Entry } from './transcript.ts';

const ENTRIES_PER_QUERY = 50;
const MAX_WORDS = 10;
const PASSAGE_CHARS = 110;
const LEAD_WORDS = 4;

export const searchWords = (search: string): string[] => fold(search).split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);

/** What the visitor wrote, or was answered. */
function textOf(entry: Entry): string {
  if (entry.kind === 'user') return entry.text;
  return entry.parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join(' ');
}

function passageAround(text: string, word: string): string {
  const words = text.split(/\s+/);
  const start = Math.max(0, words.findIndex((one) => fold(one).includes(word)) - LEAD_WORDS);
  const rest = words.slice(start, start + PASSAGE_CHARS).join(' ');
  return `${start > 0 ? '…' : ''}${oneLine(rest, PASSAGE_CHARS)}${rest.length > PASSAGE_CHARS ? '…' : ''}`;
}

/** Whether a chat has every word in its title or messages. The databases cannot ignore accents alike, so this reads them. */
export async function searchChat(
  db: Db,
  { key, title }: { key: string; title: string },
  words: readonly string[],
): Promise<{ found: boolean; match?: string; charsRead: number }> {
  let missing = words.filter((word) => !fold(title).includes(word));
  let match: string | undefined;
  let charsRead = 0;
  for (let from = 0, more = true; more && missing.length > 0; ) {
    const rows = await db
      .selectFrom('entries')
      .select(['seq', 'body'])
      .where('chat_key', '=', key)
      .where('seq', '>=', from)
      .orderBy('seq')
      .limit(ENTRIES_PER_QUERY)
      .execute();
    for (const { seq, body } of rows) {
      const text = textOf(parseEntry(body));
      const folded = fold(text);
      const hit = missing.find((word) => folded.includes(word));
      if (hit) match ??= passageAround(text, hit);
      missing = missing.filter((word) => !folded.includes(word));
      charsRead += body.length;
      from = seq + 1;
    }
    more = rows.length === ENTRIES_PER_QUERY;
    // SQLite answers without leaving the event loop, so a long search must give way to other requests.
    await setImmediate();
  }
  return { found: missing.length === 0, match, charsRead };
}
