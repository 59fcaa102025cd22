import { listGrants, revokeGrant } from '../../../agent/approvals/grants.ts';
import { fileContentReport } from '../../../agent/chats/content-reports.ts';
import { longPageQuerySchema } from '../../../infra/store/paging.ts';
import { allowedModels } from '../../../models/choose.ts';
import { feedbackRequestSchema, giveFeedback } from '../../../platform/conversations/feedback.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';
import { idParams } from '../platform/params.ts';

const modelChoice = (models: Runtime['models']) => ({
  default_model: models[0].id,
  model: models[0].id,
  models: models.map(({ id, label, protocol, supportsThinking }) => ({
    id,
    label,
    protocol,
    supportsThinking,
    supports_thinking: supportsThinking,
  })),
});

/** What a visitor can read and do outside any one chat. */
export function visitorRoutes(app: App, runtime: Runtime): void {
  const { store, models, settings, connectors } = runtime;
  app.get('/sveda/embed/config', async ({ visitor }) => ({
    ...modelChoice(allowedModels(models, visitor.models)),
    memory: settings.memory || visitor.notes !== undefined,
    welcome_message: settings.welcomeMessage,
    appearance: settings.appearance,
    capabilities: visitor.capabilities,
    connectors: connectors.mayAdd(visitor) || (await connectors.catalog.offeredTo(visitor)).length > 0,
    max_files: settings.limits.files.count,
    visitor: { tenant_id: visitor.tenantId, id: visitor.id, role: visitor.role },
  }));

  app.get('/sveda/grants', { schema: { querystring: longPageQuerySchema } }, async ({ visitor, query }) => {
    const { data, next_cursor } = await listGrants(store, visitor, query);
    return { grants: data, next_cursor: next_cursor ?? undefined };
  });

  app.delete('/sveda/grants/:id', { schema: { params: idParams } }, (request, reply) =>
    noContentAfter(reply, revokeGrant(store, request.visitor, request.params.id)),
  );

  app.post('/sveda/feedback', { schema: { body: feedbackRequestSchema } }, ({ visitor, body }, reply) =>
    noContentAfter(reply, giveFeedback(runtime, visitor, body)),
  );

  app.post('/sveda/content-reports', async ({ visitor, body }, reply) => {
    await fileContentReport(store, visitor, body ?? {});
    return reply.status(201).send({ ok: true });
  });
}
