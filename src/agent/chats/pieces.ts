// A long chat is read in pieces, so that neither the memory it takes nor any pause of the event loop grows with it.
import { setImmediate as otherWork } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { parseEntry } from './stored.ts';
import type { Entry } from './transcript.ts';

const PIECE_BYTES = 128 * 1024;
const SIZES_AT_ONCE = 1000;

/** Whole exchanges, each a message of the user's and all that answers it: the entries from `from` to before `to`. */
export interface Piece {
  from: number;
  to: number;
  bytes: number;
  /** Only an edit changes an earlier answer, so this shows whether there has been one. */
  answerBytes: number;
}

/** Neither database reads a body to measure it. */
const sizesIn = (db: Db, chatKey: string) =>
  db
    .selectFrom('entries')
    .select(['seq', 'user_message_id', sql<number>`octet_length(body)`.as('bytes')])
    .where('chat_key', '=', chatKey)
    .orderBy('seq');

/** Divides the entries from `from` to before `to`. A piece is small, but for its last exchange. */
export async function planPieces(db: Db, chatKey: string, from = 0, to = 2 ** 31 - 1): Promise<Piece[]> {
  const pieces: Piece[] = [];
  for (; ; await otherWork()) {
    const rest = sizesIn(db, chatKey).where('seq', '>=', pieces.at(-1)?.to ?? from);
    const sizes = await rest.where('seq', '<', to).limit(SIZES_AT_ONCE).execute();
    for (const { seq, user_message_id, bytes } of sizes) {
      let piece = pieces.at(-1);
      if (!piece || (user_message_id !== null && piece.bytes >= PIECE_BYTES)) {
        piece = { from: seq, to: seq, bytes: 0, answerBytes: 0 };
        pieces.push(piece);
      }
      piece.to = seq + 1;
      piece.bytes += bytes;
      if (user_message_id === null) piece.answerBytes += bytes;
    }
    if (sizes.length < SIZES_AT_ONCE) return pieces;
  }
}

/** Refuses a piece that has changed since it was planned, which would join two versions of the chat. */
export async function readPiece(db: Db, chatKey: string, { from, to, answerBytes }: Piece): Promise<Entry[]> {
  await otherWork();
  const rows = await sizesIn(db, chatKey).select('body').where('seq', '>=', from).where('seq', '<', to).execute();
  const found = rows.reduce((sum, row) => sum + (row.user_message_id === null ? row.bytes : 0), 0);
  if (rows.length !== to - from || found !== answerBytes) {
    throw new TurnpikeError('chat_busy', 'The chat changed while it was being read. Try again.');
  }
  return rows.map(({ body }) => parseEntry(body));
}

/** Where the last `count` exchanges before `to` begin; 0 if there are no more than that. */
export async function startOfLast(db: Db, chatKey: string, count: number, to = 2 ** 31 - 1): Promise<number> {
  const first = await db
    .selectFrom('entries')
    .select('seq')
    .where('chat_key', '=', chatKey)
    .where('seq', '<', to)
    .where('user_message_id', 'is not', null)
    .orderBy('seq', 'desc')
    .limit(1)
    .offset(count - 1)
    .executeTakeFirst();
  return first?.seq ?? 0;
}
