import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { erase } from '../../../platform/lifecycle/erase.ts';
import { exportLines } from '../../../platform/lifecycle/export.ts';
import type { Subject } from '../../../platform/lifecycle/owners.ts';
import { reseal } from '../../../platform/lifecycle/sealed.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, noContentAfter, operation } from '../app.ts';
import { TENANT, tenantParams, VISITOR, visitorParams } from './params.ts';

const JSON_LINES = 'application/x-ndjson';

const recordSchema = z.object({ type: z.string(), data: z.record(z.string(), z.unknown()) });
const exported = {
  200: {
    description: 'A record on each line; the last has the type "end".',
    content: { [JSON_LINES]: { schema: recordSchema } },
  },
};

/** An export has no filters, and ignoring one would hand out more than was asked for. */
const querystring = z.strictObject({});

export function dataRoutes(app: App, runtime: Runtime): void {
  const { store, ledger, keyring, log } = runtime;

  async function sendExport(reply: FastifyReply, subject: Subject): Promise<never> {
    await ledger.flush();
    const lines = Readable.from(exportLines(store.db, subject), { objectMode: false });
    lines.on('error', (err) => log.error({ err }, 'an export was cut short'));
    return reply.type(JSON_LINES).send(lines) as never;
  }

  app.get(
    `${TENANT}/export`,
    operation("Export all of a tenant's data", { params: tenantParams, querystring }, exported),
    ({ params }, reply) => sendExport(reply, { tenantId: params.tenant }),
  );

  app.get(
    `${VISITOR}/export`,
    operation("Export all of a visitor's data", { params: visitorParams, querystring }, exported),
    ({ params }, reply) => sendExport(reply, { tenantId: params.tenant, id: params.visitor_id }),
  );

  // URLs resolve "..", so without the body a visitor of that name would turn their own erasure into the tenant's.
  const body = z.strictObject({ confirm: z.string("must be the tenant's id").describe("The tenant's id once more.") });
  app.post(
    `${TENANT}/erase`,
    operation('Erase a tenant for good', { params: tenantParams, body }, noContent),
    async ({ params, body }, reply) => {
      if (body.confirm.trim() !== params.tenant) {
        throw new TurnpikeError('invalid_request', "confirm: must be the tenant's id, as it is in the path");
      }
      await erase(runtime, { tenantId: params.tenant });
      return reply.status(204).send();
    },
  );

  app.post(
    `${VISITOR}/erase`,
    operation('Erase a visitor for good', { params: visitorParams }, noContent),
    ({ params }, reply) => noContentAfter(reply, erase(runtime, { tenantId: params.tenant, id: params.visitor_id })),
  );

  app.post(
    '/api/v1/secret/reseal',
    operation(
      'Move stored credentials from TURNPIKE_OTHER_SECRET to TURNPIKE_SECRET',
      {},
      { 200: z.object({ resealed: z.int() }) },
    ),
    async () => ({ resealed: await reseal(store, keyring) }),
  );
}
