import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { ChatFacts, MessageView } from '../../protocol/histories.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import type { Claim } from '../../util/byte-budget.ts';
import { factsOf, findChat } from './histories.ts';
import { markUnanswered, viewConversation, viewMessages } from './history-view.ts';
import { closeLapsedCards, settleAbandoned } from './open-calls.ts';
import { planPieces, readPiece, startOfLast } from './pieces.ts';
import { isViewTurn, readEntries } from './rows.ts';
import { parseMemory } from './stored.ts';
import type { Entry, Transcript } from './transcript.ts';

export interface HistoryQuery {
  /** How many of the latest exchanges to read. The default is all. */
  limit?: number;
  /** The position before which they end. */
  cursor?: number;
}

/** A stored chat. Its lists are read from the database as they are iterated. */
export interface History {
  row: Tables['chats'];
  facts: ChatFacts;
  running: boolean;
  /** Set if there are earlier messages. */
  nextCursor?: string;
  /** The chat's last message, which alone can hold cards, if it is on this page. */
  last?: MessageView;
  /** The messages, as `format` shows them. It is given whole exchanges. */
  messages<Shown>(format: (messages: MessageView[]) => Shown[]): AsyncIterable<Shown>;
  conversation(): AsyncIterable<object>;
  entries(): AsyncIterable<Entry>;
}

/** Shows what the next turn will record, without taking the chat. A reader who is only named is the host. */
export async function openHistory(
  db: Db,
  reader: Visitor | VisitorRef,
  chatId: string,
  claim: Claim,
  { limit, cursor }: HistoryQuery = {},
): Promise<History | undefined> {
  const row = await findChat(db, reader, chatId);
  if (!row) return undefined;
  const { key } = row;
  const now = Date.now();
  const isAnswering = (chat: typeof row) => chat.held_until > now && !isViewTurn(chat.holder);
  const running = isAnswering(row);
  const from = limit === undefined ? 0 : await startOfLast(db, key, limit, cursor);
  const pieces = await planPieces(db, key, from, cursor);

  // A turn changes only the end of a chat, so the end is read at once and kept.
  const end = cursor === undefined ? (pieces.pop() ?? { from, bytes: 0 }) : undefined;
  await claim.hold(pieces.reduce((most, { bytes }) => Math.max(most, bytes), 0) + (end?.bytes ?? 0));
  const entries = end ? await readEntries(db, key, end.from) : [];
  if (end && !running) {
    // A turn may have begun between the reads, and its open calls must not be shown as lost.
    const latest = await findChat(db, reader, chatId);
    if (latest?.version !== row.version || isAnswering(latest)) {
      return openHistory(db, reader, chatId, claim, { limit });
    }
    const chat: Transcript = {
      entries,
      memory: parseMemory(row.memory),
      touch() {},
      replaceFrom: (position, earlier) => entries.splice(position - end.from, entries.length, ...earlier),
    };
    settleAbandoned(chat, now);
    if ('epoch' in reader) await closeLapsedCards(db, reader, chat);
  }

  const role = 'role' in reader ? reader.role : 'staff';
  const lastMessages = markUnanswered(viewMessages(entries, role), entries, running);
  async function* earlier<Shown>(view: (piece: Entry[]) => Shown[]): AsyncGenerator<Shown> {
    for (const piece of pieces) yield* view(await readPiece(db, key, piece));
  }
  return {
    row,
    facts: factsOf(row),
    running,
    nextCursor: from > 0 ? String(from) : undefined,
    last: lastMessages.at(-1),
    async *messages(format) {
      yield* earlier((piece) => format(viewMessages(piece, role)));
      yield* format(lastMessages);
    },
    async *conversation() {
      yield* earlier(viewConversation);
      yield* viewConversation(entries);
    },
    async *entries() {
      yield* earlier((piece) => piece);
      yield* entries;
    },
  };
}
