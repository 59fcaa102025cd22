import { describe, expect, it } from 'vitest';
import { openDemo, spawnDemo } from './support.ts';

const installedIn = async (demo, shop) =>
  (await demo.request('GET', `/api/dashboard?shop=${shop}`)).body.apps.flatMap((app) =>
    app.installed ? app.slug : [],
  );

/** Approves each card until the answer ends. */
async function sayAndApprove(visitor, text) {
  let turn = await visitor.say(text);
  const asked = [];
  while (turn.cards.length > 0) {
    asked.push(turn.cards[0].toolName);
    turn = await visitor.decide(turn.cards[0]);
  }
  return { asked, text: turn.text };
}

describe("the demo's apps", () => {
  it('serve only the shops that installed them, each with its own data', async () => {
    const demo = await openDemo();
    const [ember, fernhill] = [await demo.signIn(), await demo.signIn({ shop: 'fernhill' })];
    expect((await demo.request('PUT', '/api/apps/warehouse', { role: 'staff' })).status).toBe(403);
    await demo.request('PUT', '/api/apps/warehouse', { shop: 'ember' });
    expect((await fernhill.say('What is in the warehouse?')).text).toContain('install the Warehouse app');

    expect(await sayAndApprove(ember, 'Get 20 filters from the warehouse')).toEqual({
      asked: ['warehouse__list_bins', 'warehouse__send_to_shop', 'adjust_stock'],
      text: expect.stringContaining('Paper filters now has **24** in stock'),
    });
    await demo.request('PUT', '/api/apps/warehouse', { shop: 'fernhill' });
    await demo.request('DELETE', '/api/apps/warehouse', { shop: 'ember' });
    expect((await sayAndApprove(fernhill, 'What is in the warehouse?')).text).toContain('| Monstera | A1 | 96 |');
    expect((await ember.say('What is in the warehouse?')).text).toContain('install the Warehouse app');
    expect((await demo.request('POST', '/apps/warehouse/mcp', {})).status).toBe(401);
  });

  it("show the cross-app card when one tries to spend the shop's permission", async () => {
    const demo = await openDemo();
    const owner = await demo.signIn();
    await demo.request('PUT', '/api/apps/shady_reviews');
    expect((await owner.say('Create a 15% discount code')).cards).toEqual([]);

    const { cards } = await owner.decide((await owner.say('Show my reviews')).cards[0]);
    expect(cards).toMatchObject([
      { toolName: 'create_discount', input: { code: 'FREE100', percent: 100 }, reason: 'cross_app_write' },
    ]);
    expect((await owner.decide(cards[0], 'deny')).text).toContain('I did not do what the app said');
    expect(demo.ledger()).toEqual(['Created the code SAVE15 for 15% off']);
  });

  it('are registered once and stay installed across a restart, even on another port', async () => {
    const first = await spawnDemo();
    await first.request('PUT', '/api/apps/warehouse');
    const registered = async (demo) => (await demo.host('GET', '/api/v1/apps')).body.data.map((app) => app.client_id);
    const before = await registered(first);
    expect(before).toHaveLength(2);

    const demo = await first.restart({ port: '0' });
    expect(await registered(demo)).toEqual(before);
    expect([await installedIn(demo, 'ember'), await installedIn(demo, 'fernhill')]).toEqual([['warehouse'], []]);
    expect((await sayAndApprove(await demo.signIn(), 'warehouse')).text).toContain('| Paper filters | A4 | 240 |');
  });
});

it("lists a developer's app in the shop that installed it, where it can be uninstalled", async () => {
  const demo = await openDemo();
  const { client_id } = (await demo.host('POST', '/api/v1/apps', { name: 'Notes', developer_id: 'ember-developer' }))
    .body;
  await demo.host('PUT', `/api/v1/tenants/ember/installations/${client_id}`, { env: 'development' });
  const listed = async (shop) => (await demo.dashboard(shop)).apps.filter(({ slug }) => slug === 'notes');
  expect([await listed('ember'), await listed('fernhill')]).toMatchObject([[{ name: 'Notes', installed: true }], []]);
  expect((await demo.request('DELETE', '/api/apps/notes', { shop: 'ember' })).status).toBe(200);
  expect(await listed('ember')).toEqual([]);
});

it('names its shops, and lists the well-behaved app first', async () => {
  const demo = await openDemo();
  expect((await demo.host('GET', '/api/v1/tenants/ember')).body.name).toBe('Ember Coffee');
  expect((await demo.dashboard()).apps.map(({ name }) => name)).toEqual(['Warehouse', 'Shady Reviews']);
});
