// What a turn needs from before its window, read without loading the whole chat.
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { type Piece, planPieces, readPiece } from './pieces.ts';
import type { Entry } from './transcript.ts';

const MB = 1024 * 1024;
/** More than a model reads. */
const BEFORE_EDIT_BYTES = 4 * MB;
const AFTER_EDIT_BYTES = 8 * MB;

const bytesOf = (pieces: readonly Piece[]) => pieces.reduce((sum, { bytes }) => sum + bytes, 0);

/** For an edit at `position`: the entries before `to` that it removes, and as many before it as a model could read. */
export async function readAroundEdit(db: Db, chatKey: string, position: number, to: number): Promise<Entry[]> {
  const pieces = await planPieces(db, chatKey, position, to);
  if (bytesOf(pieces) > AFTER_EDIT_BYTES) {
    const limit = `more than ${AFTER_EDIT_BYTES / MB} MB of the chat`;
    throw new TurnpikeError(
      'invalid_request',
      `This message is too far back to send again: ${limit} follows it. Start a new chat.`,
    );
  }
  let room = BEFORE_EDIT_BYTES;
  for (const piece of (await planPieces(db, chatKey, 0, position)).toReversed()) {
    if (room <= 0) break;
    room -= piece.bytes;
    pieces.unshift(piece);
  }
  const entries: Entry[][] = [];
  for (const piece of pieces) entries.push(await readPiece(db, chatKey, piece));
  return entries.flat();
}

export async function findEntries(
  db: Db,
  chatKey: string,
  to: number,
  wanted: (entry: Entry) => boolean,
): Promise<Entry[]> {
  const found: Entry[] = [];
  for (const piece of await planPieces(db, chatKey, 0, to))
    found.push(...(await readPiece(db, chatKey, piece)).filter(wanted));
  return found;
}
