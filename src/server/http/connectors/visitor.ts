import { z } from 'zod';
import { connectorSchema } from '../../../platform/connectors/definition.ts';
import type { Visitor } from '../../../platform/identity/visitor.ts';
import type { ConnectorList, SignInStart } from '../../../protocol/connectors.ts';
import { visitorKey } from '../../../protocol/visitor.ts';
import { notFound, TurnpikeError } from '../../../util/errors.ts';
import { bearerTokenSchema } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';
import { idParams as params } from '../platform/params.ts';
import { signInReplySchema } from './browser.ts';

const CONNECTOR = '/sveda/connectors/:id';

/** A visitor's own connections, and for an owner the tenant's custom connectors. */
export function visitorConnectorRoutes(app: App, { connectors, settings, log }: Runtime): void {
  const { catalog, signIns } = connectors;
  // Each attempt sends requests to a server that the caller may have chosen.
  const limit = app.rateLimit(settings.limits.connectors.signInsPerMinute);
  const viewOf = async (visitor: Visitor, id: string) =>
    (await connectors.list(visitor)).find((view) => view.id === id);

  function requireOwner(visitor: Visitor): void {
    if (connectors.mayAdd(visitor)) return;
    const who = settings.customConnectors ? 'Only an owner of this account' : 'In this product, only the operator';
    throw new TurnpikeError('forbidden', `${who} can add or remove services.`);
  }

  /** Most causes are the operator's to mend, and only the visitor sees the reply. */
  function logged(error: unknown): never {
    if (error instanceof TurnpikeError && error.code === 'sign_in_failed') {
      log.warn({ detail: error.message }, 'a connector could not be connected');
    }
    throw error;
  }

  app.get(
    '/sveda/connectors',
    async ({ visitor }): Promise<ConnectorList> => ({
      connectors: await connectors.list(visitor),
      can_add: connectors.mayAdd(visitor) || undefined,
    }),
  );

  app.post(
    `${CONNECTOR}/connection`,
    { schema: { params, body: z.strictObject({ key: bearerTokenSchema.optional() }) } },
    async ({ visitor, params, body: { key } }, reply): Promise<SignInStart> => {
      const connector = await catalog.find(visitor, params.id);
      if ((connector.auth === 'key') !== (key !== undefined)) {
        throw new TurnpikeError('invalid_request', `key: ${connector.name} takes ${key ? 'a sign-in, not ' : ''}a key`);
      }
      await limit(visitorKey(visitor), reply);
      if (key === undefined) return signIns.begin(visitor, connector).catch(logged);
      await signIns.connectWithKey(visitor, connector, key);
      return {};
    },
  );

  app.post('/sveda/sign-ins', { schema: { body: signInReplySchema } }, async ({ visitor, body }) =>
    viewOf(visitor, (await signIns.finish(visitor, body).catch(logged)).id),
  );

  app.delete(`${CONNECTOR}/connection`, { schema: { params } }, ({ visitor, params }, reply) =>
    noContentAfter(reply, connectors.disconnect(visitor, params.id)),
  );

  app.post(
    '/sveda/connectors',
    { schema: { body: connectorSchema.pick({ name: true, url: true, auth: true }) } },
    async ({ visitor, body }, reply) => {
      requireOwner(visitor);
      const { id } = await catalog.add(visitor.tenantId, body);
      return reply.status(201).send((await viewOf({ ...visitor, hasStoredConnectors: true }, id)) ?? { id });
    },
  );

  app.delete(CONNECTOR, { schema: { params } }, async ({ visitor, params }, reply) => {
    const connector = (await catalog.ownedBy(visitor.tenantId)).find(({ id }) => id === params.id);
    if (!connector) throw notFound('custom connector');
    requireOwner(visitor);
    return noContentAfter(reply, connectors.remove(connector));
  });
}
