import { describe, expect, it } from 'vitest';
import { checkStock, reorder, startPlatform } from '../../support/apps.ts';
import { startRawServer } from '../../support/mcp.ts';
import { gate, obey } from '../../support/shop.ts';

const REORDER = 'warehouse__reorder {}';

/** An app with Always allow on `reorder`. `holdAt` holds up the next request with that method, or the model. */
async function stage() {
  let held: { at: string; reached(): void; released: Promise<unknown> } | undefined;
  async function pass(point) {
    if (held?.at !== point) return;
    const { reached, released } = held;
    held = undefined;
    reached();
    await released;
  }
  function holdAt(at) {
    const [arrival, release] = [gate(), gate()];
    held = { at, reached: arrival.open, released: release.opened };
    return { reached: arrival.opened, release: release.open };
  }
  const platform = await startPlatform({ respond: (request) => pass('model').then(() => obey(request)) });
  const server = await startRawServer(
    ({ message, normal }) => pass(message.method).then(normal),
    [checkStock, reorder],
  );
  const app = await platform.addApp('Warehouse', { server, tenants: ['default', 'other'] });
  await platform.allowAlways('warehouse__reorder');
  server.calls.length = 0;
  const tenant = platform.client.tenant('default');
  const outcomes = async () => (await tenant.audit({ chat_id: 'chat' })).data.map(({ outcome }) => outcome).sort();
  return { ...platform, app, tenant, holdAt, outcomes };
}

const BRAKES = Object.entries({
  uninstalling: ({ app }) => app.uninstall(),
  'suspending the app': ({ client, app }) => client.apps.update(app.client_id, { status: 'suspended' }),
  'deleting the app': ({ client, app }) => client.apps.delete(app.client_id),
  'revoking the visitor': ({ tenant }) => tenant.revokeVisitor('visitor'),
  'suspending the tenant': ({ tenant }) => tenant.update({ suspended: true }),
  "pausing the tenant's writes": ({ tenant }) => tenant.update({ writes_paused: true }),
  'pausing all writes': ({ client }) => client.deployment.update({ writes_paused: true }),
});

describe.each(BRAKES)('%s', (_name, brake) => {
  it.each([
    ['the model is thinking', 'model', 0],
    ["the call's handshake is under way", 'initialize', 0],
    ['an earlier write is under way, which is seen through', 'tools/call', 1],
  ])('stops a granted write while %s', async (_when, point, sent) => {
    const world = await stage();
    const { reached, release } = world.holdAt(point);
    const turn = world.visitor.say(`${REORDER}\nwarehouse__reorder {"units":2}`);
    await reached;
    await brake(world);
    release();
    await turn;
    expect(world.app.server.calls).toHaveLength(sent);
    expect((await world.outcomes()).filter((outcome) => !/not_run|failed/.test(outcome))).toEqual(
      Array(sent).fill('ok'),
    );
  });

  it('stops a write whose card was already waiting', async () => {
    const world = await stage();
    await world.tenant.revokeGrant((await world.tenant.grants()).data[0].id);
    const [card] = (await world.visitor.say(REORDER)).cards;
    await brake(world);
    await world.visitor.decide(card, 'always_allow');
    expect([world.app.server.calls, (await world.tenant.grants()).data]).toEqual([[], []]);
  });
});

describe('an uninstall', () => {
  it('ends requests, grants and cards for that tenant, and a new installation inherits none', async () => {
    const { visitor, turnpike, app, tenant, outcomes, model } = await stage();
    const [card] = (await visitor.say('warehouse__check_stock {}')).cards;
    await app.uninstall();
    const sent = app.server.requests.length;
    expect([await outcomes(), (await tenant.grants()).data]).toEqual([['not_run'], []]);
    expect((await visitor.history()).messages[1].parts.at(-1)).toMatchObject({ status: 'not_run' });
    await visitor.say('Hi', { chatId: 'second' });
    expect([model.requests.at(-1).tools, app.server.requests.length]).toEqual([['get_order', 'refund_order'], sent]);
    expect((await (await turnpike.visitor({ tenant_id: 'other' })).say(REORDER)).cards).toHaveLength(1);

    await app.install();
    expect((await visitor.decide(card)).results).toMatchObject([{ status: 'not_run' }]);
    expect((await visitor.say(REORDER)).cards).toMatchObject([{ reason: 'app_tool' }]);
    expect(app.server.calls).toEqual([]);
  });

  it('cuts a list short, and blames the app for nothing', async () => {
    const { turnpike, app, holdAt } = await stage();
    const { reached, release } = holdAt('initialize');
    const turn = (await turnpike.visitor({ visitor_id: 'new' })).say('Hi');
    await reached;
    await app.uninstall();
    const sent = app.server.requests.length;
    release();
    expect((await turn).text).toBe('Hello.');
    await turnpike.restart();
    expect([app.server.requests.length, await app.findings()]).toEqual([sent, []]);
  });
});

describe('a revoked visitor', () => {
  it('loses tokens, grants and cards for good, and keeps their chats', async () => {
    const { visitor, turnpike, tenant, outcomes } = await stage();
    const namesake = await turnpike.visitor({ tenant_id: 'other' });
    const [card] = (await visitor.say('warehouse__check_stock {}')).cards;
    await tenant.revokeVisitor('visitor');
    expect([await outcomes(), (await tenant.grants()).data]).toEqual([['not_run'], []]);

    const back = await turnpike.visitor({ role: 'owner' });
    expect([(await visitor.say('Hi')).status, (await namesake.say('Hi')).status]).toEqual([401, 200]);
    expect((await back.decide(card)).results).toMatchObject([{ status: 'not_run' }]);
  });
});

describe('a suspension or a pause', () => {
  it('holds over a restart, spares other tenants and reads, and loses no grant', async () => {
    const { visitor, turnpike, tenant } = await stage();
    await tenant.update({ suspended: true, writes_paused: true });
    await turnpike.restart();
    expect(await visitor.say('Hi')).toMatchObject({ status: 403, body: { code: 'tenant_suspended' } });
    expect((await (await turnpike.visitor({ tenant_id: 'other' })).say(REORDER)).cards).toHaveLength(1);

    await turnpike.host('PATCH', '/api/v1/tenants/default', { suspended: false });
    const paused = await visitor.say(`${REORDER}\nrefund_order {"order":7}\nwarehouse__check_stock {}`);
    expect(paused.results.map(({ output }) => output.error)).toEqual(Array(2).fill(expect.stringContaining('paused')));
    expect((await visitor.decide(paused.cards[0])).results).toMatchObject([{ status: 'ok' }]);
    await turnpike.host('PATCH', '/api/v1/tenants/default', { writes_paused: false });
    expect((await visitor.say(REORDER)).results).toMatchObject([{ status: 'ok' }]);
  });
});
