import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { limitsSchema } from '../src/infra/limits.ts';
import { adaptSchema } from '../src/models/schema.ts';
import { readApi } from '../src/tools/openapi/api.ts';
import { apiSchema } from '../src/tools/openapi/settings.ts';
import { validatorFor } from '../src/tools/schema/validator.ts';
import { startWithApi } from '../test/support/rest-api.ts';
import { DOCUMENTS } from './support/documents.js';

describe.each([
  {
    name: 'GitHub',
    query: 'create an issue',
    tool: 'issues_create',
    input: { owner: 'ann', repo: 'notes', body: { title: 'A bug', labels: ['bug'] } },
    sent: { url: '/repos/ann/notes/issues', body: '{"title":"A bug","labels":["bug"]}' },
  },
  {
    name: 'Stripe',
    query: 'create a subscription',
    tool: 'PostSubscriptions',
    input: { body: { customer: 'cus_1', items: [{ price: 'price_1' }], expand: ['customer'] } },
    sent: { url: '/v1/subscriptions', body: 'customer=cus_1&items%5B0%5D%5Bprice%5D=price_1&expand%5B0%5D=customer' },
  },
])("$name's document", ({ name, query, tool, input, sent }) => {
  const spec = DOCUMENTS[name];

  it('has at least 98% of its operations usable', async () => {
    const setting = apiSchema.parse({ name, spec, baseUrl: 'http://127.0.0.1' });
    const { listing, routes } = await readApi(
      JSON.parse(readFileSync(spec, 'utf8')),
      setting,
      limitsSchema.parse({}).host,
    );
    const usable = listing.tools.filter(
      ({ inputSchema }) => validatorFor(inputSchema) && 'schema' in adaptSchema(inputSchema, { keeps: () => true }),
    );
    expect(routes.length).toBeGreaterThan(400);
    expect(usable.length / routes.length).toBeGreaterThanOrEqual(0.98);
  });

  it('has a write that search finds, and that is sent as that API reads it', async () => {
    const { api, call } = await startWithApi('', { api: { spec } });
    expect((await call('search_agent_tools', { query })).output.data.activated_tools).toContain(tool);
    expect((await call(tool, input)).card).toBeDefined();
    expect(api.requests).toMatchObject([{ method: 'POST', ...sent }]);
  });
});
