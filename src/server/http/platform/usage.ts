import { z } from 'zod';
import { pageQuerySchema, pageSchema } from '../../../infra/store/paging.ts';
import {
  activitySchema,
  healthSchema,
  periodSchema,
  readActivity,
  readHealth,
  startOfPeriod,
} from '../../../platform/usage/activity.ts';
import { budgetChangesSchema, budgetSchema, NO_BUDGET } from '../../../platform/usage/budgets.ts';
import { overviewSchema, readOverview } from '../../../platform/usage/overview.ts';
import { problemSchema, readProblems } from '../../../platform/usage/problems.ts';
import { readUnmarkedTools, unmarkedToolsSchema } from '../../../platform/usage/unmarked.ts';
import {
  daySchema,
  dayUsageSchema,
  listVisitorUsage,
  readUsage,
  usageQuerySchema,
} from '../../../platform/usage/usage.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { tenantParams as params, TENANT } from './params.ts';

const activityQuery = z.strictObject({ period: periodSchema.default('day') });
const dayQuery = pageQuerySchema.extend({ day: daySchema.optional().describe('The default is today, in UTC.') });

export function usageRoutes(app: App, { store, ledger, budgets, models, settings }: Runtime): void {
  const upToDate = () => ledger.flush().then(() => store.db);

  app.get(
    '/api/v1/activity',
    operation(
      'Read turns, errors, latency, tokens and cost over time',
      { querystring: activityQuery },
      { 200: activitySchema },
    ),
    async ({ query }) => readActivity(await upToDate(), query.period),
  );

  app.get(
    '/api/v1/overview',
    operation(
      'Read costs, ratings and problems across all tenants',
      { querystring: activityQuery },
      { 200: overviewSchema },
    ),
    async ({ query }) => readOverview(await upToDate(), query.period),
  );

  app.get(
    `${TENANT}/problems`,
    operation(
      'List the most frequent refusals and failed turns',
      { params, querystring: activityQuery },
      { 200: z.object({ data: z.array(problemSchema) }) },
    ),
    async ({ params, query }) => ({
      data: await readProblems(await upToDate(), startOfPeriod(query.period), params.tenant),
    }),
  );

  const modelIds = models.map(({ id }) => id);
  app.get(
    '/api/v1/health',
    operation('Read how models and sources did in the last hour', {}, { 200: healthSchema }),
    async () => readHealth(await upToDate(), modelIds, settings.hostName),
  );

  app.get(
    '/api/v1/unmarked-tools',
    operation('List the unmarked tools that caused cards in the last seven days', {}, { 200: unmarkedToolsSchema }),
    async () => readUnmarkedTools(await upToDate()),
  );

  app.get(
    `${TENANT}/usage`,
    operation(
      'Read usage by day',
      { params, querystring: usageQuerySchema },
      { 200: z.object({ data: z.array(dayUsageSchema) }) },
    ),
    async ({ params, query }) => ({ data: await readUsage(await upToDate(), params.tenant, query) }),
  );

  app.get(
    `${TENANT}/usage/visitors`,
    operation(
      "List each visitor's usage on one day",
      { params, querystring: dayQuery },
      { 200: pageSchema(dayUsageSchema) },
    ),
    async ({ params, query }) => listVisitorUsage(await upToDate(), params.tenant, query),
  );

  const response = { 200: budgetSchema.extend({ in_force: budgetSchema }) };
  app.get(`${TENANT}/budget`, operation('Read the budgets', { params }, response), ({ params }) =>
    budgets.read(params.tenant),
  );

  app.patch(
    `${TENANT}/budget`,
    operation('Change a budget', { params, body: budgetChangesSchema }, response),
    async ({ params, body }) => {
      await budgets.change(params.tenant, body);
      return budgets.read(params.tenant);
    },
  );

  app.put(
    `${TENANT}/budget`,
    operation('Set the budgets', { params, body: budgetSchema.partial() }, response),
    async ({ params, body }) => {
      await budgets.change(params.tenant, { ...NO_BUDGET, ...body });
      return budgets.read(params.tenant);
    },
  );
}
