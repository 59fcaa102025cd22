import { z } from 'zod';
import { pageQuerySchema, pageSchema } from '../../../infra/store/paging.ts';
import {
  activitySchema,
  healthSchema,
  periodSchema,
  readActivity,
  readHealth,
} from '../../../platform/usage/activity.ts';
import { budgetSchema } from '../../../platform/usage/budgets.ts';
import {
  daySchema,
  dayUsageSchema,
  listVisitorUsage,
  readUsage,
  usageQuerySchema,
} from '../../../platform/usage/usage.ts';
import type { Runtime } from '../../runtime.ts';
import type { App } from '../app.ts';
import { tenantParams as params, TENANT } from './params.ts';

export function usageRoutes(app: App, { store, ledger, budgets, models, settings }: Runtime): void {
  const upToDate = () => ledger.flush().then(() => store.db);

  app.get(
    '/api/v1/activity',
    {
      schema: {
        summary: 'Read turns, errors, latency and tokens over time',
        querystring: z.strictObject({ period: periodSchema.default('day') }),
        response: { 200: activitySchema },
      },
    },
    async ({ query }) => readActivity(await upToDate(), query.period),
  );

  const modelIds = models.map(({ id }) => id);
  app.get(
    '/api/v1/health',
    { schema: { summary: 'Read how models and sources did in the last hour', response: { 200: healthSchema } } },
    async () => readHealth(await upToDate(), modelIds, settings.hostName),
  );

  app.get(
    `${TENANT}/usage`,
    {
      schema: {
        summary: 'Read usage by day',
        params,
        querystring: usageQuerySchema,
        response: { 200: z.object({ data: z.array(dayUsageSchema) }) },
      },
    },
    async ({ params, query }) => ({ data: await readUsage(await upToDate(), params.tenant, query) }),
  );

  app.get(
    `${TENANT}/usage/visitors`,
    {
      schema: {
        summary: "List each visitor's usage on one day",
        params,
        querystring: pageQuerySchema.extend({ day: daySchema.optional().describe('The default is today, in UTC.') }),
        response: { 200: pageSchema(dayUsageSchema) },
      },
    },
    async ({ params, query }) => listVisitorUsage(await upToDate(), params.tenant, query),
  );

  const response = { 200: budgetSchema.extend({ in_force: budgetSchema }) };
  app.get(`${TENANT}/budget`, { schema: { summary: 'Read the token budgets', params, response } }, ({ params }) =>
    budgets.read(params.tenant),
  );

  app.put(
    `${TENANT}/budget`,
    { schema: { summary: 'Set the token budgets', params, body: budgetSchema, response } },
    async ({ params, body }) => {
      await budgets.set(params.tenant, body);
      return budgets.read(params.tenant);
    },
  );
}
