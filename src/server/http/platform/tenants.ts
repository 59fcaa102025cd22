import { z } from 'zod';
import { listGrants, revokeGrant } from '../../../agent/approvals/grants.ts';
import { auditQuerySchema, auditRecordSchema, listAudit } from '../../../agent/chats/audit-list.ts';
import { contentReportSchema, listContentReports } from '../../../agent/chats/content-reports.ts';
import { pageQuerySchema, pageSchema } from '../../../infra/store/paging.ts';
import {
  listTenants,
  readTenant,
  tenantChangesSchema,
  tenantSchema,
  updateTenant,
} from '../../../platform/identity/tenants.ts';
import { revoked, suspended } from '../../../platform/identity/visitor.ts';
import { revokeVisitor } from '../../../platform/lifecycle/revocation.ts';
import { grantSchema } from '../../../protocol/grants.ts';
import { visitorIdSchema } from '../../../protocol/visitor.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { idSchema, noContent, tenantParams as params, TENANT } from './params.ts';

const pageOf = <Item extends z.ZodType>(item: Item) => ({
  querystring: pageQuerySchema,
  response: { 200: pageSchema(item) },
});

export function tenantRoutes(app: App, { store, replicas }: Runtime): void {
  const response = { 200: tenantSchema };

  app.get('/api/v1/tenants', { schema: { summary: 'List tenants', ...pageOf(tenantSchema) } }, ({ query }) =>
    listTenants(store, query),
  );

  app.get(TENANT, { schema: { summary: 'Read a tenant', params, response } }, ({ params }) =>
    readTenant(store, params.tenant),
  );

  app.patch(
    TENANT,
    { schema: { summary: 'Change or suspend a tenant', params, body: tenantChangesSchema, response } },
    async ({ params, body }) => {
      const tenant = await updateTenant(store, params.tenant, body);
      if (tenant.suspended) await replicas.brake({ tenantId: tenant.id }, suspended());
      return tenant;
    },
  );

  app.post(
    `${TENANT}/visitors/:visitor_id/revoke`,
    {
      schema: {
        summary: "Revoke a visitor's tokens, grants and waiting cards",
        params: params.extend({ visitor_id: z.string().trim().pipe(visitorIdSchema) }),
        response: noContent,
      },
    },
    async ({ params }, reply) => {
      const visitor = { tenantId: params.tenant, id: params.visitor_id };
      await revokeVisitor(store, visitor);
      await replicas.brake(visitor, revoked());
      return reply.status(204).send();
    },
  );

  app.get(`${TENANT}/grants`, { schema: { summary: 'List grants', params, ...pageOf(grantSchema) } }, (request) =>
    listGrants(store, { tenantId: request.params.tenant }, request.query),
  );

  app.delete(
    `${TENANT}/grants/:id`,
    { schema: { summary: 'Revoke a grant', params: params.extend({ id: idSchema }), response: noContent } },
    async ({ params }, reply) => {
      await revokeGrant(store, { tenantId: params.tenant }, params.id);
      return reply.status(204).send();
    },
  );

  app.get(
    `${TENANT}/audit`,
    {
      schema: {
        summary: 'List calls and decisions',
        params,
        querystring: auditQuerySchema,
        response: { 200: pageSchema(auditRecordSchema) },
      },
    },
    ({ params, query }) => listAudit(store.db, { ...query, tenant_id: params.tenant }),
  );

  app.get(
    `${TENANT}/content-reports`,
    { schema: { summary: 'List content reports', params, ...pageOf(contentReportSchema) } },
    ({ params, query }) => listContentReports(store, params.tenant, query),
  );
}
