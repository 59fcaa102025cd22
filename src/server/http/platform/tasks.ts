import { z } from 'zod';
import { pageQuerySchema, pageSchema } from '../../../infra/store/paging.ts';
import { findRun, listRuns, ownerOf, toRun } from '../../../platform/tasks/run.ts';
import { newTaskSchema, taskChangesSchema } from '../../../platform/tasks/task.ts';
import { runWorkflowStep, stepRequestSchema, stepSchema } from '../../../platform/tasks/workflow-step.ts';
import { runSchema, taskSchema } from '../../../protocol/tasks.ts';
import { visitorIdSchema } from '../../../protocol/visitor.ts';
import { ifUnchangedSchema } from '../../../util/unchanged.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContent, noContentAfter, operation } from '../app.ts';
import { historyFor } from '../chat/stored-chat.ts';
import { streamJson } from '../json-stream.ts';
import { onHangUp } from '../readers.ts';
import { idSchema, TENANT, tenantParams } from './params.ts';

const TASKS = `${TENANT}/tasks`;
const TASK = `${TASKS}/:id`;
const RUN = `${TASK}/runs/:run`;
const params = tenantParams.extend({ id: idSchema });
const runParams = params.extend({ run: idSchema });
const taskQuery = pageQuerySchema.extend({ visitor_id: visitorIdSchema.optional() });
const changesSchema = taskChangesSchema.extend({ if_unchanged: ifUnchangedSchema });
const transcriptSchema = z.object({ messages: z.array(z.unknown()).describe('As in a chat history.') });

export function taskRoutes(app: App, runtime: Runtime): void {
  const { tasks } = runtime;
  const response = { 200: taskSchema };

  app.post(
    TASKS,
    operation('Create a task', { params: tenantParams, body: newTaskSchema }, { 201: taskSchema }),
    async ({ params, body }, reply) => reply.status(201).send(await tasks.create(params.tenant, body)),
  );

  app.get(
    TASKS,
    operation('List tasks', { params: tenantParams, querystring: taskQuery }, { 200: pageSchema(taskSchema) }),
    ({ params, query: { limit, cursor, ...owner } }) =>
      tasks.list({ tenant_id: params.tenant, ...owner }, { limit, cursor }),
  );

  app.get(TASK, operation('Read a task', { params }, response), ({ params }) =>
    tasks.read({ tenant_id: params.tenant }, params.id),
  );

  app.patch(
    TASK,
    operation('Edit, pause or resume a task', { params, body: changesSchema }, response),
    ({ params, body: { if_unchanged, ...changes } }) =>
      tasks.update({ tenant_id: params.tenant }, params.id, changes, if_unchanged),
  );

  app.delete(TASK, operation('Delete a task', { params }, noContent), ({ params }, reply) =>
    noContentAfter(reply, tasks.delete({ tenant_id: params.tenant }, params.id)),
  );

  app.post(
    `${TENANT}/workflow-steps`,
    operation('Run a workflow step', { params: tenantParams, body: stepRequestSchema }, { 200: stepSchema }),
    ({ params, body, headers }, reply) =>
      runWorkflowStep(runtime, params.tenant, body, (stop) => onHangUp(reply, stop), headers.traceparent),
  );

  runRoutes(app, runtime);
}

function runRoutes(app: App, { tasks, scheduler, store }: Runtime): void {
  const find = ({ tenant, id, run }: z.output<typeof runParams>) =>
    findRun(store.db, { tenant_id: tenant, task_id: id, id: run });

  app.post(`${TASK}/runs`, operation('Run a task now', { params }, { 202: runSchema }), async ({ params }, reply) =>
    reply.status(202).send(await scheduler.runNow({ tenant_id: params.tenant }, params.id)),
  );

  app.get(
    `${TASK}/runs`,
    operation('List runs', { params, querystring: pageQuerySchema }, { 200: pageSchema(runSchema) }),
    async ({ params, query }) =>
      listRuns(store.db, (await tasks.read({ tenant_id: params.tenant }, params.id)).id, query),
  );

  app.get(RUN, operation('Read a run', { params: runParams }, { 200: runSchema }), async (request) =>
    toRun(await find(request.params)),
  );

  app.get(
    `${RUN}/transcript`,
    operation("Read a run's transcript", { params: runParams }, { 200: transcriptSchema }),
    async ({ params }, reply) => {
      const run = await find(params);
      // A run has no chat until its first turn has begun.
      const history = await historyFor(reply, store, ownerOf(run), run.id);
      return streamJson(reply, { messages: history?.messages((all) => all) ?? [] });
    },
  );
}
