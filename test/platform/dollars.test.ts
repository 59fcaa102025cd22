import { beforeEach, describe, expect, it, vi } from 'vitest';
import { migrate } from '../../src/infra/store/migrate.ts';
import { costAt } from '../../src/models/prices.ts';
import { createHostClient } from '../../src/sdk/host/index.ts';
import { DAY_MS, startOf } from '../../src/util/time.ts';
import { withDatabase } from '../data/tables.ts';
import { stopClock } from '../support/apps.ts';
import { SECRET } from '../support/database.ts';
import { startModel } from '../support/model.ts';
import { HOST_KEY, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

// Usage is counted by the day, so no test may run across midnight.
beforeEach(() => void stopClock());

/** Each of its answers costs $0.07, or an unknown amount. */
const modelNamed = (id, priced = true) => ({
  id,
  label: id,
  aliases: [],
  contextTokens: 100_000,
  costOf: priced ? (usage) => costAt({ input: 100, cachedInput: 10, output: 240 }, usage) : undefined,
  stream: async () => ({
    parts: [{ type: 'text', text: 'Hello.' }],
    finish: 'stop',
    usage: { promptTokens: 1000, cachedTokens: 600, completionTokens: 100 },
  }),
});

async function start(options = {}) {
  const turnpike = await startTurnpike({ models: [modelNamed('paid'), modelNamed('local', false)], ...options });
  const client = createHostClient({ url: turnpike.url, hostKey: HOST_KEY });
  const as = (tenant_id, visitor_id) => turnpike.visitor({ tenant_id, visitor_id });
  return { turnpike, client, as, north: client.tenant('north') };
}

describe('dollars', () => {
  it('add up by day, tenant, visitor and model, and an unknown price is never zero', async () => {
    const metricsToken = 'm'.repeat(32);
    const { turnpike, client, as, north } = await start({ metricsToken });
    const [ada, bo, cy] = [await as('north', 'ada'), await as('north', 'bo'), await as('south', 'cy')];
    for (const _ of [1, 2, 3]) await ada.say('Hi');
    await bo.say('Hi', { model: 'local' });
    await cy.say('Hi');

    const models = [
      { model: 'local', turns: 1, cost_usd: null, unpriced_tokens: 1100 },
      { model: 'paid', turns: 3, cost_usd: 0.21, unpriced_tokens: 0, cached_tokens: 1800 },
    ];
    expect((await north.usage()).data).toMatchObject([{ turns: 4, cost_usd: 0.21, unpriced_tokens: 1100, models }]);
    const visitors = [];
    for await (const { visitor_id, cost_usd } of north.usageByVisitor({ limit: 1 }))
      visitors.push([visitor_id, cost_usd]);
    expect(visitors).toEqual([
      ['ada', 0.21],
      ['bo', null],
    ]);
    expect((await client.activity()).data.at(-1).cost_usd).toBe(0.28);
    expect(await client.overview()).toMatchObject({
      cost_usd: 0.28,
      conversations: 3,
      prompt_tokens: 5000,
      cached_tokens: 3000,
      models: [
        { model: 'paid', cost_usd: 0.28 },
        { model: 'local', cost_usd: null },
      ],
      costliest_tenants: [{ id: 'north', month: { turns: 4, cost_usd: 0.21 } }, { id: 'south' }],
    });
    const scraped = await fetch(`${turnpike.url}/metrics`, { headers: { authorization: `Bearer ${metricsToken}` } });
    expect((await scraped.text()).match(/^turnpike_cost_usd_total.*/gm)).toEqual([
      expect.stringMatching(/"paid"\} 0\.28/),
    ]);
  });

  it('count a reply that failed against the model that was asked', async () => {
    const [silent, second] = [await startModel(() => ''), modelNamed('paid')];
    const { as, north } = await start({ models: [{ ...silent.setting, price: { input: 1, output: 1 } }, second] });
    await (await as('north', 'ada')).say('Hi');
    const [{ models }] = (await north.usage()).data;
    const failed = models.find(({ model }) => model === silent.setting.id);
    expect(failed).toMatchObject({ turns: 0, cost_usd: (failed.prompt_tokens + failed.completion_tokens) / 1e6 });
  });

  it("start again in a tenant's total with each month", async () => {
    const { client, as } = await start();
    await (await as('north', 'ada')).say('Hi');
    await client.overview();
    vi.setSystemTime(Date.now() + 31 * DAY_MS);
    expect((await client.overview()).costliest_tenants).toEqual([]);
    await (await as('north', 'ada')).say('Hi');
    expect((await client.overview()).costliest_tenants).toMatchObject([{ month: { turns: 1, cost_usd: 0.07 } }]);
  });

  it('are unknown for usage that an earlier version stored', async () => {
    const dataDir = temporaryFolder();
    const counts = { turns: 2, prompt_tokens: 30, completion_tokens: 5, cached_tokens: 10 };
    await withDatabase(dataDir, async (db) => {
      await migrate(db, 11);
      await db.insertInto('tenants').values({ id: 'north', suspended: 0, writes_paused: 0 }).execute();
      await db
        .insertInto('usage')
        .values({ tenant_id: 'north', visitor_id: '', day: startOf(DAY_MS), ...counts })
        .execute();
    });
    const { client, north } = await start({ dataDir, secret: SECRET });
    const unknown = { ...counts, cost_usd: null, unpriced_tokens: 35 };
    expect((await north.usage()).data).toMatchObject([{ ...unknown, models: [{ model: null }] }]);
    expect((await client.overview()).costliest_tenants).toMatchObject([{ id: 'north', month: unknown }]);
  });
});

describe('a budget in dollars', () => {
  const models = [modelNamed('paid')];

  it.each([
    ['visitor', 200],
    ['tenant', 429],
  ])('stops a %s once it is spent, and shows as a refusal', async (scope, colleagueStatus) => {
    const { as, north } = await start({ models });
    const ada = await as('north', 'ada');
    await north.setBudget({ [`${scope}_usd`]: 0.1 });
    const statuses = [(await ada.say('1')).status, (await ada.say('2')).status];
    expect([statuses, (await ada.say('3')).body.details.scope]).toEqual([[200, 200], scope]);
    expect((await north.problems()).data).toMatchObject([{ code: `${scope}_budget`, count: 1 }]);
    expect((await (await as('north', 'bo')).say('Hi')).status).toBe(colleagueStatus);
    expect((await (await as('south', 'ada')).say('Hi')).status).toBe(200);
  });

  it("takes the operator's setting, unless the tenant has its own", async () => {
    const { as, north } = await start({ models, limits: { budgets: { visitorUsd: 0 } } });
    const ada = await as('north', 'ada');
    expect((await ada.say('Hi')).status).toBe(429);
    await north.updateBudget({ visitor_usd: 1 });
    expect((await ada.say('Hi')).status).toBe(200);
  });

  it('is refused while a model has no price, since it would not hold', async () => {
    const unpriced = { message: expect.stringContaining('the price of local is not known') };
    await expect((await start()).north.setBudget({ tenant_usd: 5 })).rejects.toMatchObject({
      ...unpriced,
      status: 422,
    });
    await expect(start({ limits: { budgets: { tenantUsd: 5 } } })).rejects.toMatchObject(unpriced);
    const { turnpike, north } = await start({ models });
    await north.setBudget({ tenant_usd: 5 });
    await expect(turnpike.restart({ models: [modelNamed('local', false)] })).rejects.toMatchObject(unpriced);
  });
});
