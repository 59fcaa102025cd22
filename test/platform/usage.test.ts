import { beforeEach, describe, expect, it } from 'vitest';
import { startPlatform, stopClock } from '../support/apps.ts';
import { startRawServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { gate, obey, startShop } from '../support/shop.ts';

const TENANT = '/api/v1/tenants/default';

// Usage is counted by the day, so no test may run across midnight.
beforeEach(() => void stopClock());

describe('usage', () => {
  it('adds up what each turn reported, by tenant and by visitor, and outlasts a restart', async () => {
    const { turnpike, visitor } = await startShop();
    const other = await turnpike.visitor({ visitor_id: 'other' });
    const turns = [await visitor.say('get_order {"order":7}'), await visitor.say('Hi'), await other.say('Hi')];
    await (await turnpike.visitor({ tenant_id: 'elsewhere' })).say('Hi');
    await turnpike.restart();

    const [a, b, c] = turns.map(({ end }) => end.usage.promptTokens);
    const read = async (path) => (await turnpike.host('GET', TENANT + path)).body.data;
    expect(await read('/usage')).toMatchObject([{ turns: 3, prompt_tokens: a + b + c }]);
    expect(await read('/usage?visitor_id=other')).toMatchObject([{ turns: 1, prompt_tokens: c }]);
    expect(await read('/usage/visitors')).toMatchObject([
      { visitor_id: 'other', prompt_tokens: c },
      { visitor_id: 'visitor', prompt_tokens: a + b },
    ]);
    expect(await read('/usage?since=2999-01-01')).toEqual([]);
  });

  it('includes the tokens of a written title, which is no turn', async () => {
    const titles = await startModel(() => 'Greetings');
    const { turnpike, visitor } = await startShop({ titleModel: titles.setting });
    const { end } = await visitor.say('Hi');
    await expect.poll(async () => (await visitor.history()).title).toBe('Greetings');
    const [day] = (await turnpike.host('GET', `${TENANT}/usage`)).body.data;
    expect(day.turns).toBe(1);
    expect(day.prompt_tokens).toBeGreaterThan(end.usage.promptTokens);
  });
});

describe('a budget', () => {
  it('is spent by an answer that is stopped, too', async () => {
    async function* endless() {
      yield 'Once upon a time';
      await gate().opened;
    }
    const { visitor } = await startShop({
      respond: () => ({ text: endless() }),
      limits: { budgets: { visitorTokens: 50 } },
    });
    await (await visitor.open({ prompt: 'Tell me' })).until('text.delta');
    await visitor.stop();
    expect((await visitor.say('Again')).body.code).toBe('budget_exceeded');
  });

  it.each([
    ['visitor', { visitor_tokens: 1 }, 200],
    ['tenant', { tenant_tokens: 1 }, 429],
  ])('of a %s refuses their next message, and no other tenant', async (scope, budget, colleagueStatus) => {
    const { turnpike, visitor, model } = await startShop();
    await turnpike.host('PUT', `${TENANT}/budget`, budget);
    expect((await visitor.say('Hi')).text).toBe('Hello.');
    expect(await visitor.say('Again')).toMatchObject({
      status: 429,
      body: { code: 'budget_exceeded', details: { scope } },
    });
    expect(model.requests).toHaveLength(1);
    expect((await (await turnpike.visitor({ visitor_id: 'colleague' })).say('Hi')).status).toBe(colleagueStatus);
    expect((await (await turnpike.visitor({ tenant_id: 'elsewhere' })).say('Hi')).status).toBe(200);

    await turnpike.host('PUT', `${TENANT}/budget`, {});
    expect((await visitor.say('Again')).text).toBe('Hello.');
  });

  it('is passed by no more than the steps that are under way', async () => {
    const TURNS = 8;
    const allStarted = gate();
    const respond = async (_request, index) => {
      if (index === TURNS - 1) allStarted.open();
      await allStarted.opened;
      return { calls: [{ name: 'get_order', input: { order: index } }] };
    };
    const { turnpike, model, server } = await startShop({ respond });
    const visitors = await Promise.all(
      Array.from({ length: TURNS }, (_, at) => turnpike.visitor({ server, visitor_id: `v${at}` })),
    );
    // Enough for a few steps of one turn, and less than one step of each.
    const { visitor: other } = await startShop();
    const stepTokens = (await other.say('Hi')).end.usage.totalTokens;
    await turnpike.host('PUT', `${TENANT}/budget`, { tenant_tokens: 4 * stepTokens });
    const turns = await Promise.all(visitors.map((visitor) => visitor.say('Go')));
    expect(turns.map(({ error }) => error.code)).toEqual(Array(TURNS).fill('budget_exceeded'));
    expect(model.requests.length).toBeLessThan(TURNS + 4);
  });

  it('ends a turn between steps, yet lets a waiting card be decided', async () => {
    const { visitor, server, model } = await startShop({ limits: { budgets: { visitorTokens: 1 } } });
    const decided = await visitor.decide((await visitor.say('refund_order {"order":7}')).cards[0]);
    expect(decided).toMatchObject({ results: [{ status: 'ok' }], error: { code: 'budget_exceeded' } });
    expect([server.calls.length, model.requests.length]).toEqual([1, 1]);
  });
});

describe("one tenant's flood", () => {
  it('leaves places for other tenants', async () => {
    const slow = gate();
    const respond = (request) => (request.lastUserText.startsWith('Flood') ? slow.opened : obey(request));
    const { turnpike, visitor } = await startShop({ respond, limits: { turns: 10 } });
    const statuses = [];
    for (let n = 0; n < 10; n++) statuses.push((await visitor.open({ prompt: 'Flood', chatId: `${n}` })).status);
    expect(statuses).toEqual([...Array(8).fill(200), 429, 429]);
    expect((await (await turnpike.visitor({ tenant_id: 'quiet' })).say('Hi')).text).toBe('Hello.');
    slow.open('Done.');
  });
});

describe('activity and health', () => {
  it('count turns, model requests and calls, with their failures', async () => {
    const server = await startRawServer(({ message, res, normal }) =>
      message.params?.arguments?.drop ? res.destroy() : normal(),
    );
    const respond = (request) => (request.lastUserText.startsWith('Fail') ? { status: 400 } : obey(request));
    const { turnpike, model } = await startShop({ respond });
    const visitor = await turnpike.visitor({ server });
    for (const prompt of ['lookup {}', 'lookup {"drop":true}', 'Fail']) await visitor.say(prompt, { chatId: prompt });

    const { data } = (await turnpike.host('GET', '/api/v1/activity?period=month')).body;
    expect(data).toHaveLength(30);
    expect(data.at(-1)).toMatchObject({ count: 3, errors_by_code: { llm_error: 1 }, p50_ms: expect.any(Number) });
    expect((await turnpike.host('GET', '/api/v1/health')).body).toMatchObject({
      models: [{ id: model.setting.id, count: 5, errors: 1 }],
      sources: [{ id: 'host', name: 'This product', count: 2, errors_by_code: { call_unanswered: 1 } }],
    });
  });
});

describe('turnpike/host', () => {
  it('reads usage, activity and health, and sets budgets', async () => {
    const { client, visitor, model } = await startPlatform();
    await visitor.say('Hi');
    const tenant = client.tenant('default');
    expect((await tenant.usage({ visitor_id: 'visitor' })).data).toMatchObject([{ visitor_id: 'visitor', turns: 1 }]);
    expect((await tenant.usageByVisitor({ day: '2000-01-01' })).data).toEqual([]);
    expect((await client.activity({ period: 'hour' })).data).toHaveLength(12);
    expect((await client.health()).models).toMatchObject([{ id: model.setting.id, count: 1 }]);
    await tenant.setBudget({ tenant_tokens: 9 });
    expect(await tenant.budget()).toMatchObject({ visitor_tokens: null, in_force: { tenant_tokens: 9 } });
  });
});
