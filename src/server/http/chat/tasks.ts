import { z } from 'zod';
import { pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { markRead, readInbox } from '../../../platform/tasks/inbox.ts';
import type { VisitorRef } from '../../../protocol/visitor.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { idSchema } from '../platform/params.ts';

const params = z.object({ id: idSchema });
const scopeOf = ({ tenantId, id }: VisitorRef) => ({ tenant_id: tenantId, visitor_id: id });

/** A visitor's own tasks, and the inbox of their runs. */
export function ownTaskRoutes(app: App, { store, tasks }: Runtime): void {
  app.get('/sveda/inbox', { schema: { querystring } }, ({ visitor, query }) => readInbox(store.db, visitor, query));

  app.post(
    '/sveda/inbox/read',
    { schema: { body: z.strictObject({ ids: z.array(idSchema).max(500).optional() }) } },
    async ({ visitor, body }, reply) => {
      await markRead(store.db, visitor, body.ids);
      return reply.status(204).send();
    },
  );

  app.get('/sveda/tasks', { schema: { querystring } }, ({ visitor, query }) => tasks.list(scopeOf(visitor), query));

  app.patch(
    '/sveda/tasks/:id',
    { schema: { params, body: z.strictObject({ paused: z.boolean() }) } },
    ({ visitor, params, body }) => tasks.update(scopeOf(visitor), params.id, body),
  );

  app.delete('/sveda/tasks/:id', { schema: { params } }, async ({ visitor, params }, reply) => {
    await tasks.delete(scopeOf(visitor), params.id);
    return reply.status(204).send();
  });
}
