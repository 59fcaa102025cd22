import { z } from 'zod';
import { redirectUriOf } from '../../../platform/connectors/clients.ts';
import { type Connector, OPERATOR } from '../../../platform/connectors/definition.ts';
import {
  connectorFieldsSchema as bodySchema,
  type ConnectorRecord,
  definitionOf,
  connectorRecordSchema as recordSchema,
} from '../../../platform/connectors/record.ts';
import { notFound } from '../../../util/errors.ts';
import { ifUnchangedSchema, requireUnchanged } from '../../../util/unchanged.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, noContentAfter, operation } from '../app.ts';
import { idParams as params, TENANT, tenantParams } from '../platform/params.ts';

const CONNECTORS = '/api/v1/connectors';

/** The operator's catalog, and tenants' custom connectors. No route here can read a visitor's credentials. */
export function connectorRoutes(app: App, runtime: Runtime): void {
  const { connectors, store } = runtime;
  const { catalog } = connectors;
  const one = { 200: recordSchema };
  const many = { 200: z.object({ data: z.array(recordSchema) }) };

  async function recordOf(connector: Connector): Promise<ConnectorRecord> {
    const { owner, keyHeader, clientId, clientSecret, clientMetadata, unsafeAssumePkce, ...rest } = connector;
    const tenant_id = owner === OPERATOR ? undefined : owner;
    const { count } = await store.db
      .selectFrom('connections')
      .select(({ fn }) => fn.countAll().as('count'))
      .where((where) => where.and({ tenant_id, connector_id: rest.id, url: rest.url }))
      .executeTakeFirstOrThrow();
    return {
      ...rest,
      key_header: keyHeader,
      client_id: clientId,
      client_metadata: clientMetadata,
      unsafe_assume_pkce: unsafeAssumePkce,
      has_client_secret: clientSecret !== undefined,
      configured: owner === OPERATOR && catalog.isConfigured(rest.id),
      redirect_uri: redirectUriOf(runtime, connector),
      connections: Number(count),
    };
  }
  const listOf = async (owner: string) => ({ data: await Promise.all((await catalog.ownedBy(owner)).map(recordOf)) });

  app.get(CONNECTORS, operation('List connectors', {}, many), () => listOf(OPERATOR));

  app.post(
    CONNECTORS,
    operation('Add a connector', { body: bodySchema }, { 201: recordSchema }),
    async ({ body }, reply) => reply.status(201).send(await recordOf(await catalog.add(OPERATOR, definitionOf(body)))),
  );

  app.put(
    `${CONNECTORS}/:id`,
    operation(
      'Replace a connector. A new `url` disconnects everyone',
      { params, body: bodySchema.extend({ if_unchanged: ifUnchangedSchema }) },
      one,
    ),
    async ({ params, body: { if_unchanged, ...body } }) => {
      const before = await catalog.editable(params.id);
      requireUnchanged(await recordOf(before), if_unchanged, body);
      const after = { ...definitionOf(body), id: before.id, owner: OPERATOR };
      if (after.clientId === before.clientId && after.url === before.url) after.clientSecret ??= before.clientSecret;
      await connectors.change(before, after);
      return recordOf(after);
    },
  );

  app.delete(
    `${CONNECTORS}/:id`,
    operation('Remove a connector, and disconnect everyone', { params }, noContent),
    async ({ params }, reply) => noContentAfter(reply, connectors.remove(await catalog.editable(params.id))),
  );

  app.get(
    `${TENANT}/connectors`,
    operation("List a tenant's custom connectors", { params: tenantParams }, many),
    ({ params }) => listOf(params.tenant),
  );

  app.delete(
    `${TENANT}/connectors/:id`,
    operation('Remove a custom connector', { params: tenantParams.extend(params.shape) }, noContent),
    async ({ params }, reply) => {
      const connector = (await catalog.ownedBy(params.tenant)).find(({ id }) => id === params.id);
      if (!connector) throw notFound('custom connector');
      return noContentAfter(reply, connectors.remove(connector));
    },
  );
}
