// A visitor's notes lie in their own row. A turn reads them with no further query, and erasing the visitor erases them.
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Note } from '../../protocol/notes.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { notFound } from '../../util/errors.ts';

export async function readNotes(db: Db, { tenantId, id }: VisitorRef): Promise<Note[]> {
  const query = db.selectFrom('visitors').select('notes').where('tenant_id', '=', tenantId).where('id', '=', id);
  return JSON.parse((await query.executeTakeFirst())?.notes ?? '[]');
}

/** `change` may refuse by throwing. */
export function changeNotes(
  store: Store,
  { tenantId, id }: VisitorRef,
  change: (notes: Note[]) => Note[],
): Promise<void> {
  return durably(store, async (db) => {
    const notes = change(await readNotes(db, { tenantId, id }));
    const row = db.updateTable('visitors').where('tenant_id', '=', tenantId).where('id', '=', id);
    await row.set('notes', notes.length > 0 ? JSON.stringify(notes) : null).execute();
  });
}

export function findNote(notes: readonly Note[], noteId: string): Note {
  const note = notes.find(({ id }) => id === noteId);
  if (!note) throw notFound('note');
  return note;
}

export function deleteNote(store: Store, visitor: VisitorRef, noteId: string): Promise<void> {
  return changeNotes(store, visitor, (notes) => notes.toSpliced(notes.indexOf(findNote(notes, noteId)), 1));
}
