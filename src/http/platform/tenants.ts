import { z } from 'zod';
import { contentReportSchema, listContentReports } from '../../chats/content-reports.ts';
import { readTenant, tenantChangesSchema, tenantSchema, updateTenant } from '../../identity/tenants.ts';
import { tenantIdSchema } from '../../identity/visitor.ts';
import type { Runtime } from '../../runtime.ts';
import { pageQuerySchema, pageSchema } from '../../store/paging.ts';
import type { App } from '../app.ts';

const params = z.object({ tenant: z.string().trim().pipe(tenantIdSchema) });

export function tenantRoutes(app: App, { store }: Runtime): void {
  const tenant = '/api/v1/tenants/:tenant';

  app.get(tenant, { schema: { params, response: { 200: tenantSchema } } }, (request) =>
    readTenant(store, request.params.tenant),
  );

  app.patch(tenant, { schema: { params, body: tenantChangesSchema, response: { 200: tenantSchema } } }, (request) =>
    updateTenant(store, request.params.tenant, request.body),
  );

  app.get(
    `${tenant}/content-reports`,
    { schema: { params, querystring: pageQuerySchema, response: { 200: pageSchema(contentReportSchema) } } },
    (request) => listContentReports(store, request.params.tenant, request.query),
  );
}
