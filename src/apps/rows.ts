import { notFound } from '../errors.ts';
import type { Db } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';

/** Every app that has not been deleted. */
export function appRows(db: Db) {
  return db.selectFrom('apps').selectAll().where('status', '!=', 'deleted');
}

export function findApp(db: Db, clientId: string): Promise<Tables['apps']> {
  return appRows(db)
    .where('client_id', '=', clientId)
    .executeTakeFirstOrThrow(() => notFound('app'));
}
