import { Readable } from 'node:stream';
import { auditSearchSchema, scanAudit, searchAudit } from '../../../platform/console/audit.ts';
import { auditCsv } from '../../../platform/console/csv.ts';
import {
  appSearchSchema,
  searchApps,
  searchTenants,
  searchTools,
  searchVisitors,
  tenantSearchSchema,
  textSearchSchema,
  visitorSearchSchema,
} from '../../../platform/console/search.ts';
import { requireTenant } from '../../../platform/identity/tenants.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { conversationSearchRoutes } from '../platform/conversations.ts';
import { platformRoutes } from '../platform/index.ts';
import { workbenchRoutes } from './workbench.ts';

const EXPORT_BATCH = 250;

/** The whole platform API, and the searches that only a person needs. */
export function operatorRoutes(app: App, runtime: Runtime): void {
  const { store, ledger } = runtime;
  // The host may name a tenant before its first use. From a person, an unknown id is a typing mistake.
  app.addHook('preHandler', async ({ params }) => {
    const { tenant } = params as { tenant?: string };
    if (tenant !== undefined) await requireTenant(store.db, tenant);
  });
  platformRoutes(app, runtime);
  workbenchRoutes(app, runtime);
  conversationSearchRoutes(app, runtime);

  app.get('/api/v1/search/apps', { schema: { querystring: appSearchSchema } }, ({ query }) =>
    searchApps(store.db, query),
  );

  app.get('/api/v1/search/tenants', { schema: { querystring: tenantSearchSchema } }, ({ query }) =>
    ledger.flush().then(() => searchTenants(store.db, query)),
  );

  app.get('/api/v1/search/visitors', { schema: { querystring: visitorSearchSchema } }, ({ query }) =>
    searchVisitors(store.db, query),
  );

  app.get('/api/v1/search/tools', { schema: { querystring: textSearchSchema } }, ({ query }) =>
    searchTools(store.db, query),
  );

  app.get('/api/v1/search/audit', { schema: { querystring: auditSearchSchema } }, ({ query }) =>
    searchAudit(store.db, query),
  );

  app.get(
    '/api/v1/search/audit.csv',
    { schema: { querystring: auditSearchSchema.omit({ limit: true, cursor: true }) }, exposeHeadRoute: false },
    ({ query }, reply) =>
      reply
        .type('text/csv; charset=utf-8')
        .header('content-disposition', 'attachment; filename="audit.csv"')
        .send(Readable.from(auditCsv(scanAudit(store.db, { ...query, limit: EXPORT_BATCH })), { objectMode: false })),
  );
}
