import type { Db, Origin } from './store.ts';

export function wasRestored(recorded: string | null, origin: Origin): boolean {
  return recorded === null ? origin.looksCopied : recorded !== origin.id;
}

export async function recordOrigin(db: Db, origin: string): Promise<void> {
  await db.updateTable('continuity').set({ origin }).execute();
}

/** No database has this origin, so the next process that reads it takes the data for restored. */
export const markRestored = (db: Db): Promise<void> => recordOrigin(db, 'a backup');
