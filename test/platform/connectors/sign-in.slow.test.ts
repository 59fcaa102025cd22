import { once } from 'node:events';
import { connect as connectTcp } from 'node:net';
import { describe, expect, it } from 'vitest';
import { browse, connect, signInAt, startService } from '../../support/service.ts';
import { startShop } from '../../support/shop.ts';
import { begin, finish, listOf, READ, read, startConnected, startConnectors, WRITE } from './support.ts';

const NOT_CONNECTED = [{ id: 'notes', name: 'Notes', connected: false }];

it('offers a Connect card, and goes on with the turn after the sign-in', async () => {
  const { visitor, model, service } = await startConnectors();
  expect(await listOf(visitor)).toEqual(NOT_CONNECTED);
  const [card] = (await visitor.say(`connect_service {"service":"notes"}\n${READ}`)).cards;
  expect(JSON.stringify(model.requests[0].body.tools)).toContain('Not connected: notes.');
  expect(model.requests[0].tools).not.toContain('notes__read_notes');

  expect((await connect(visitor, 'notes', 'ada')).body).toEqual({ id: 'notes', name: 'Notes', connected: true });
  const resumed = await visitor.decide(card);
  expect(resumed.results[0].status).toBe('ok');
  expect(resumed.cards).toMatchObject([{ reason: 'app_tool', source: { kind: 'connector', name: 'Notes' } }]);
  expect((await visitor.decide(resumed.cards[0])).results[0].output).toBe('Notes of ada');
  expect(service.authorizations).toMatchObject([
    { scope: 'read', resource: service.url, code_challenge_method: 'S256' },
  ]);
  expect(service.mcp.calls[0].headers).not.toHaveProperty('x-sveda-chat-id');
});

it('tells the model when the card is approved without a sign-in', async () => {
  const { visitor } = await startConnectors();
  const [card] = (await visitor.say('connect_service {"service":"notes"}')).cards;
  expect((await visitor.decide(card)).results[0].status).toBe('failed');
});

it('keeps each visitor to their own account, and registers once for all', async () => {
  const { turnpike, visitor, service } = await startConnected();
  const colleague = await turnpike.visitor({ visitor_id: 'bob' });
  const namesake = await turnpike.visitor({ tenant_id: 'south' });
  await connect(colleague, 'notes', 'bob');
  expect([await read(visitor), await read(colleague)]).toEqual(['Notes of ada', 'Notes of bob']);
  expect(await listOf(namesake)).toEqual(NOT_CONNECTED);
  expect(service.registrations).toHaveLength(1);
});

describe('a link that is passed on', () => {
  it.each([undefined, 'https://mail.example/'])(
    'does not start from the referrer %s, even with * in corsOrigins',
    async (referer) => {
      const { visitor } = await startConnectors({ corsOrigins: ['*'] });
      expect(await browse((await begin(visitor)).body.url, { referer })).toMatchObject({
        status: 400,
        cookie: undefined,
      });
    },
  );

  it("spends the sign-in when the provider's link is followed in another browser", async () => {
    const { turnpike, visitor } = await startConnectors();
    const { url, state } = (await begin(visitor)).body;
    const { location, cookie } = await browse(url, { referer: turnpike.url });
    const callback = (await browse(`${location}&as=victim`)).location;
    const code = new URL(callback).searchParams.get('code');
    const { status, page } = await browse(callback);
    expect([status, page.includes(code)]).toEqual([400, false]);
    expect((await browse(callback, { cookie })).status).toBe(400);
    expect((await finish(visitor, { state, code })).body.code).toBe('unknown_sign_in');
  });

  it('cannot be finished by another visitor, nor afterwards by the one who began', async () => {
    const { turnpike, visitor, service } = await startConnectors();
    const victim = await turnpike.visitor({ visitor_id: 'victim' });
    const reply = await signInAt((await begin(visitor)).body.url, 'victim');
    for (const who of [victim, visitor]) {
      expect((await finish(who, reply)).body.code).toBe('unknown_sign_in');
      expect(await listOf(who)).toEqual(NOT_CONNECTED);
    }
    expect(service.tokenRequests).toEqual([]);
  });

  it("is refused at another connector's callback", async () => {
    const { turnpike, visitor } = await startConnectors();
    const { url, state } = (await begin(visitor)).body;
    const { cookie } = await browse(url, { referer: turnpike.url });
    expect((await browse(`${turnpike.url}/connectors/callback/other?state=${state}&code=c`, { cookie })).status).toBe(
      400,
    );
  });
});

it('asks again, for the earlier scopes and the new one, when a call needs more', async () => {
  const { visitor, service } = await startConnected({ quirks: { needsScope: true } });
  const write = async () => (await visitor.decide((await visitor.say(WRITE)).cards[0])).results[0];
  expect(await write()).toMatchObject({ status: 'failed', output: { error: expect.stringContaining('more access') } });
  expect(await listOf(visitor)).toMatchObject([{ connected: true, reconnect: 'more_access' }]);
  expect(await read(visitor)).toBe('Notes of ada');

  await connect(visitor, 'notes', 'ada');
  expect(service.authorizations.at(-1).scope).toBe('read write');
  expect((await write()).status).toBe('ok');
});

describe('a provider that departs from the specification', () => {
  it.each([
    ['issuer', { metadata: { issuer: 'https://other.example' } }, 'https://other.example'],
    ['unsafeAssumePkce', { metadata: { code_challenge_methods_supported: undefined } }, true],
    ['clientId', { metadata: { registration_endpoint: undefined } }, 'ours'],
  ])('is refused with the name of the setting %s, and works with it', async (setting, quirks, value) => {
    const { turnpike, visitor, service } = await startConnectors({ quirks });
    expect((await begin(visitor)).body).toMatchObject({
      code: 'sign_in_failed',
      message: expect.stringContaining(setting),
    });
    await turnpike.restart({ connectors: [{ name: 'Notes', url: service.url, [setting]: value }] });
    expect((await connect(visitor, 'notes')).body.connected).toBe(true);
  });

  it.each([
    [false, undefined],
    ['api://notes', 'api://notes'],
  ])('gets the resource %s and the configured scopes, in a refresh too', async (resource, sent) => {
    const { visitor, service } = await startConnected({ connector: { resource, scopes: ['a', 'b'] } });
    service.expireTokens();
    await read(visitor);
    expect([...service.authorizations, ...service.tokenRequests].map((asked) => asked.resource)).toEqual([
      sent,
      sent,
      sent,
    ]);
    expect(service.authorizations[0].scope).toBe('a b');
  });

  it("never gets a client's secret at a new issuer", async () => {
    const { visitor, service } = await startConnected({ connector: { clientId: 'ours', clientSecret: 'hush' } });
    const other = await startService();
    service.resource = { authorization_servers: [other.origin] };
    expect((await begin(visitor)).body.message).toContain('moved to another issuer');
  });

  it('cannot send the browser to a page without https', async () => {
    const { visitor } = await startConnectors({
      quirks: { metadata: { authorization_endpoint: 'ftp://127.0.0.1/in' } },
    });
    expect((await begin(visitor)).body.message).toContain('does not use https');
  });
});

it('reaches neither a private connector nor a private address that one names', async () => {
  const service = await startService();
  const closed = await startShop({ connectors: [{ name: 'Notes', url: service.url }] });
  expect((await begin(closed.visitor)).body.message).toContain('may not be contacted');

  const { visitor } = await startConnectors({
    unsafeDevAppNetworks: ['127.0.0.1/32'],
    network: { resolve: async () => ['127.0.0.2'], dial: dialLoopbackOnly },
    quirks: { resource: { authorization_servers: ['https://inside.test'] } },
  });
  expect((await begin(visitor)).body.message).toContain('may not be contacted');
});

async function dialLoopbackOnly(addresses, port) {
  expect(addresses).toEqual(['127.0.0.1']);
  const socket = connectTcp(port, '127.0.0.1');
  await once(socket, 'connect');
  return socket.on('error', () => {});
}

it('takes a pasted key, once the server has accepted it', async () => {
  const rules = [{ source: 'connector:*', action: 'run' }];
  const { visitor, service } = await startConnectors({ rules, connector: { auth: 'key', keyHeader: 'X-Api-Key' } });
  service.keys['key-of-ada'] = 'ada';
  expect((await begin(visitor, 'notes', { key: 'wrong' })).body.message).toBe('Notes refused this key.');
  expect((await begin(visitor, 'notes', { key: ' key-of-ada\n' })).status).toBe(200);
  expect(await read(visitor)).toBe('Notes of ada');

  service.keys = {};
  expect(await read(visitor)).toContain('Connect it again');
});
