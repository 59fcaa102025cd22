import { listGrants, revokeGrant } from '../../../agent/approvals/grants.ts';
import { auditQuerySchema, auditRecordSchema } from '../../../agent/chats/audit-list.ts';
import { contentReportSchema, listContentReports } from '../../../agent/chats/content-reports.ts';
import { pageSchema, pageQuerySchema as querystring } from '../../../infra/store/paging.ts';
import { searchAudit } from '../../../platform/console/audit.ts';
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
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, noContentAfter, operation } from '../app.ts';
import { idSchema, tenantParams as params, TENANT, VISITOR, visitorParams } from './params.ts';

export function tenantRoutes(app: App, { store, replicas, connectors }: Runtime): void {
  const response = { 200: tenantSchema };

  app.get(
    '/api/v1/tenants',
    operation('List tenants', { querystring }, { 200: pageSchema(tenantSchema) }),
    ({ query }) => listTenants(store, query),
  );

  app.get(TENANT, operation('Read a tenant', { params }, response), ({ params }) => readTenant(store, params.tenant));

  app.patch(
    TENANT,
    operation('Change or suspend a tenant', { params, body: tenantChangesSchema }, response),
    async ({ params, body }) => {
      const tenant = await updateTenant(store, params.tenant, body);
      if (tenant.suspended) await replicas.brake({ tenantId: tenant.id }, suspended());
      return tenant;
    },
  );

  app.post(
    `${VISITOR}/revoke`,
    operation("Revoke a visitor's tokens, grants, connections and waiting cards", { params: visitorParams }, noContent),
    async ({ params }, reply) => {
      const visitor = { tenantId: params.tenant, id: params.visitor_id };
      await revokeVisitor(store, visitor);
      await replicas.brake(visitor, revoked());
      await connectors.disconnectAll(visitor);
      return reply.status(204).send();
    },
  );

  app.get(
    `${TENANT}/grants`,
    operation('List grants', { params, querystring }, { 200: pageSchema(grantSchema) }),
    (request) => listGrants(store, { tenantId: request.params.tenant }, request.query),
  );

  app.delete(
    `${TENANT}/grants/:id`,
    operation('Revoke a grant', { params: params.extend({ id: idSchema }) }, noContent),
    ({ params }, reply) => noContentAfter(reply, revokeGrant(store, { tenantId: params.tenant }, params.id)),
  );

  app.get(
    `${TENANT}/audit`,
    operation(
      'List calls and decisions',
      { params, querystring: auditQuerySchema },
      { 200: pageSchema(auditRecordSchema) },
    ),
    ({ params, query }) => searchAudit(store.db, { ...query, tenant_id: params.tenant }),
  );

  app.get(
    `${TENANT}/content-reports`,
    operation('List content reports', { params, querystring }, { 200: pageSchema(contentReportSchema) }),
    ({ params, query }) => listContentReports(store, params.tenant, query),
  );
}
