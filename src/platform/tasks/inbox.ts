import { sql } from 'kysely';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Inbox, Run } from '../../protocol/tasks.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { cut } from '../../util/text.ts';
import { withNotes } from './report.ts';
import { runRows, toRun } from './run.ts';
import { scopeOf } from './tasks.ts';

/** The whole answer is in the run's chat. */
const PREVIEW_CHARS = 2000;

/** Shortens the answer, but keeps its notes on the sources that were missing. */
function previewOf({ text, missing }: Run): string {
  const answerChars = text.length - withNotes('', missing).length;
  return answerChars > PREVIEW_CHARS ? withNotes(`${cut(text, PREVIEW_CHARS)}…`, missing) : text;
}

/** A visitor's finished and parked runs, newest first. */
export async function readInbox(db: Db, visitor: VisitorRef, page: PageQuery): Promise<Inbox> {
  const own = runRows(db, scopeOf(visitor));
  const items = await readPage(own.where('finished_at', 'is not', null), 'id', page, (row) => {
    const run = toRun(row);
    return { ...run, text: previewOf(run), unread: row.unread === 1 };
  });
  const { count } = await own
    .clearSelect()
    .select(({ fn }) => fn.countAll().as('count'))
    .where('unread', '=', sql.lit(1))
    .executeTakeFirstOrThrow();
  return { ...items, unread: Number(count) };
}

/** Without `runIds`, marks them all. */
export async function markRead(db: Db, visitor: VisitorRef, runIds?: string[]): Promise<void> {
  if (runIds?.length === 0) return;
  const unread = db
    .updateTable('task_runs')
    .set({ unread: 0 })
    .where((where) => where.and(scopeOf(visitor)))
    .where('unread', '=', sql.lit(1));
  await (runIds ? unread.where('id', 'in', runIds) : unread).execute();
}
