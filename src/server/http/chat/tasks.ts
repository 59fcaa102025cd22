import { z } from 'zod';
import { pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { markRead, readInbox } from '../../../platform/tasks/inbox.ts';
import { scopeOf } from '../../../platform/tasks/tasks.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';
import { idSchema, idParams as params } from '../platform/params.ts';

/** A visitor's own tasks, and the inbox of their runs. */
export function ownTaskRoutes(app: App, { store, tasks }: Runtime): void {
  app.get('/sveda/inbox', { schema: { querystring } }, ({ visitor, query }) => readInbox(store.db, visitor, query));

  app.post(
    '/sveda/inbox/read',
    { schema: { body: z.strictObject({ ids: z.array(idSchema).max(500).optional() }) } },
    ({ visitor, body }, reply) => noContentAfter(reply, markRead(store.db, visitor, body.ids)),
  );

  app.get('/sveda/tasks', { schema: { querystring } }, ({ visitor, query }) => tasks.list(scopeOf(visitor), query));

  app.patch(
    '/sveda/tasks/:id',
    { schema: { params, body: z.strictObject({ paused: z.boolean() }) } },
    ({ visitor, params, body }) => tasks.update(scopeOf(visitor), params.id, body),
  );

  app.delete('/sveda/tasks/:id', { schema: { params } }, ({ visitor, params }, reply) =>
    noContentAfter(reply, tasks.delete(scopeOf(visitor), params.id)),
  );
}
