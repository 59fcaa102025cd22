import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { notFound } from '../../util/errors.ts';

/** Every app that has not been deleted. */
export function appRows(db: Db) {
  return db.selectFrom('apps').selectAll().where('status', '!=', 'deleted');
}

export function findApp(db: Db, clientId: string): Promise<Tables['apps']> {
  return appRows(db)
    .where('client_id', '=', clientId)
    .executeTakeFirstOrThrow(() => notFound('app'));
}
