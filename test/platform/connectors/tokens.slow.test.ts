import { describe, expect, it } from 'vitest';
import { runSql, storedTexts } from '../../support/database.ts';
import { skipSeconds } from '../../support/oauth.ts';
import { connect, signInAt } from '../../support/service.ts';
import { gate } from '../../support/shop.ts';
import { HOST_KEY, startTurnpike } from '../../support/turnpike.ts';
import { tasksOf } from '../tasks/support.ts';
import {
  begin,
  disconnect,
  eventually,
  finish,
  listOf,
  READ,
  read,
  revokedAt,
  startConnected,
  WRITE,
} from './support.ts';

/** The service's tokens, client secrets and codes. */
const ANY_SECRET = /(access|refresh|secret|code)-[\da-f]{8}-/;

/** Holds back the provider's replies to token requests. */
function holdTokens(service) {
  const [asked, released] = [gate(), gate()];
  service.onToken = () => {
    asked.open();
    return released.opened;
  };
  return { asked: asked.opened, release: released.open };
}

/** Makes the provider answer token requests with this error. */
const refusing = (status, error) => (service) =>
  Object.assign(service, { hasGrace: true, onToken: (_, to) => to.writeHead(status).end(JSON.stringify({ error })) });

describe('a refresh', () => {
  it('is made once for two replicas and a scheduled run', async () => {
    const { turnpike, visitor, service, model, settings } = await startConnected();
    const second = await startTurnpike({ ...settings, models: [model.setting], dataDir: turnpike.dataDir });
    service.expireTokens();
    const held = holdTokens(service);
    const reads = [visitor, second.withToken(visitor.token)].map(read);
    const run = tasksOf(second).runOnce(READ);
    // Each replica has been refused.
    await expect.poll(() => service.refusals, { timeout: 20_000 }).toBeGreaterThanOrEqual(2);
    await held.asked;
    held.release();
    expect(await Promise.all(reads)).toEqual(['Notes of ada', 'Notes of ada']);
    expect(await run).toMatchObject({ status: 'completed', whole: true });
    expect(service.refreshes()).toMatchObject([{ resource: service.url }]);
  });

  it('comes before the token expires', async () => {
    const { visitor, service } = await startConnected({ quirks: { expiresIn: 600 } });
    const { refusals } = service;
    skipSeconds(550);
    expect(await read(visitor)).toBe('Notes of ada');
    expect([service.refreshes().length, service.refusals]).toEqual([1, refusals]);
  });

  it('lets a refused write go again, once', async () => {
    const { visitor, service } = await startConnected();
    await visitor.decide((await visitor.say(WRITE)).cards[0], 'approve_for_chat');
    service.expireTokens();
    expect((await visitor.say(WRITE)).results[0].status).toBe('ok');
    expect(service.mcp.calls).toHaveLength(2);
  });

  it.each([
    ['is down', (service) => Object.assign(service, { isDown: true })],
    [
      'answers with a page',
      (service) => Object.assign(service, { hasGrace: true, onToken: (_, to) => to.writeHead(400).end('<p>') }),
    ],
    ['is overloaded, as Slack says it', refusing(200, 'ratelimited')],
    ["refuses the client's secret", refusing(401, 'invalid_client')],
    ["refuses the client's secret, as GitHub says it", refusing(200, 'incorrect_client_credentials')],
    ["refuses the client's secret, as Slack says it", refusing(200, 'bad_client_secret')],
  ])('loses nothing when the provider %s', async (_, breakIt) => {
    const { visitor, service } = await startConnected({ connector: { clientId: 'ours', clientSecret: 'hush' } });
    service.expireTokens();
    breakIt(service);
    expect(await read(visitor)).toContain('Try again later');
    Object.assign(service, { isDown: false, onToken: undefined });
    expect(await read(visitor)).toBe('Notes of ada');
  });

  it('is finished by a process that is shutting down', async () => {
    const { turnpike, visitor, service } = await startConnected();
    service.expireTokens();
    const held = holdTokens(service);
    const turn = visitor.say(READ);
    await held.asked;
    const restarted = turnpike.restart();
    await turn;
    held.release();
    await restarted;
    expect(await read(visitor)).toBe('Notes of ada');
    expect(service.refreshes()).toHaveLength(1);
  });

  it('that is refused asks for a new sign-in, in chat and in the inbox', async () => {
    const { turnpike, visitor, service } = await startConnected();
    service.grants[0].revoked = true;
    const message = 'Notes no longer accepts this sign-in. Connect it again.';
    expect(await read(visitor)).toBe(message);
    await tasksOf(turnpike).runOnce(READ);
    expect((await visitor.request('GET', '/sveda/inbox')).body.data[0].missing).toEqual([{ source: 'Notes', message }]);
    expect(await listOf(visitor)).toMatchObject([{ connected: false, reconnect: 'expired' }]);
    expect(service.refreshes()).toHaveLength(1);

    await connect(visitor, 'notes', 'ada again');
    expect(await read(visitor)).toBe('Notes of ada again');
  });

  it('takes unauthorized_client for a dead token, as Atlassian means it', async () => {
    const { visitor, service } = await startConnected({ connector: { clientId: 'ours' } });
    refusing(403, 'unauthorized_client')(service).expireTokens();
    expect(await read(visitor)).toContain('Connect it again');
  });

  it('that meets a disconnect revokes the new tokens', async () => {
    const { visitor, service } = await startConnected();
    service.expireTokens();
    const held = holdTokens(service);
    const reading = read(visitor);
    await held.asked;
    await disconnect(visitor);
    held.release();
    expect(await reading).toBe('Notes has been disconnected.');
    await eventually(() => service.revocations).toContain(service.grants[0].refresh[0]);
  });
});

describe.each([
  ['disconnecting', ({ visitor }) => disconnect(visitor)],
  ['revoking the visitor', ({ turnpike }) => turnpike.host('POST', '/api/v1/tenants/default/visitors/visitor/revoke')],
  ['erasing the visitor', ({ turnpike }) => turnpike.host('POST', '/api/v1/tenants/default/visitors/visitor/erase')],
  [
    'erasing the tenant',
    ({ turnpike }) => turnpike.host('POST', '/api/v1/tenants/default/erase', { confirm: 'default' }),
  ],
])('%s', (_, end) => {
  it('revokes at the provider, and ends grants and cards for good', async () => {
    const started = await startConnected();
    const { turnpike, visitor, service } = started;
    const stranger = await turnpike.visitor({ tenant_id: 'south' });
    await connect(stranger, 'notes', 'bob');
    await visitor.decide((await visitor.say(WRITE, { chatId: 'other' })).cards[0], 'approve_for_chat', {
      chatId: 'other',
    });
    const [card] = (await visitor.say(WRITE)).cards;
    expect((await end(started)).status).toBe(204);
    await revokedAt(service).toEqual([true, false]);
    expect((await turnpike.host('GET', '/api/v1/tenants/default/audit?outcome=waiting')).body.data).toEqual([]);

    const back = await turnpike.visitor();
    expect(await listOf(back)).toMatchObject([{ connected: false }]);
    await connect(back, 'notes');
    expect((await back.request('GET', '/sveda/grants')).body.grants).toEqual([]);
    await back.decide(card);
    expect(service.mcp.calls).toHaveLength(1);
    expect(await read(stranger)).toBe('Notes of bob');
  });
});

describe('a revocation at the provider', () => {
  it('outlasts an outage, an erasure and a new secret, and is shown to nobody', async () => {
    const [old, next] = ['a', 'b'].map((letter) => letter.repeat(32));
    const { turnpike, service } = await startConnected({ secret: old, quirks: { revocationStatus: 503 } });
    await turnpike.host('POST', '/api/v1/tenants/default/erase', { confirm: 'default' });
    await eventually(() => service.revocations).toHaveLength(2);
    expect((await turnpike.host('GET', '/api/v1/webhooks')).body.data).toEqual([]);
    await turnpike.restart({ secret: next, otherSecret: old });
    await turnpike.host('POST', '/api/v1/secret/reseal');
    await turnpike.restart({ secret: next });
    expect((await storedTexts(turnpike.dataDir)).join()).not.toContain(service.grants[0].refresh[0]);
    service.revocationStatus = undefined;
    skipSeconds(600);
    await revokedAt(service).toEqual([true]);
  });

  it('is not repeated once the provider has refused it', async () => {
    const { turnpike, visitor, service } = await startConnected({ quirks: { revocationStatus: 400 } });
    await disconnect(visitor);
    await eventually(() => runSql(turnpike.dataDir, 'select id from outbox')).toEqual([]);
    expect(service.revocations).toHaveLength(2);
  });

  it('is made where only an OpenID document offers it', async () => {
    const lists = { subject_types_supported: [], id_token_signing_alg_values_supported: [] };
    const metadata = { ...lists, jwks_uri: 'https://keys.example' };
    const { visitor, service } = await startConnected({ quirks: { document: 'openid-configuration', metadata } });
    await disconnect(visitor);
    await revokedAt(service).toEqual([true]);
  });
});

it('keeps no sign-in that a revocation overtook', async () => {
  const { turnpike, visitor, service } = await startConnected();
  const reply = await signInAt((await begin(visitor)).body.url);
  const held = holdTokens(service);
  const finishing = finish(visitor, reply);
  await held.asked;
  await turnpike.host('POST', '/api/v1/tenants/default/visitors/visitor/revoke');
  held.release();
  expect((await finishing).status).toBe(401);
  await revokedAt(service).toEqual([true, true]);
});

it('stores tokens encrypted, and reseals them', async () => {
  const [old, next] = ['a', 'b'].map((letter) => letter.repeat(32));
  const { turnpike, service } = await startConnected({ secret: old });
  await turnpike.restart({ secret: next, otherSecret: old });
  await turnpike.host('POST', '/api/v1/secret/reseal');
  await turnpike.restart({ secret: next });
  const visitor = await turnpike.visitor();
  expect(await read(visitor)).toBe('Notes of ada');
  await begin(visitor);
  expect(service.registrations).toHaveLength(1);
  await turnpike.close();
  expect((await storedTexts(turnpike.dataDir)).join()).not.toMatch(ANY_SECRET);
});

it('shows no token in a log, a reply, an export or a prompt, though the provider repeats them', async () => {
  const { turnpike, visitor, service, model } = await startConnected({ logLevel: 'debug', quirks: { hasGrace: true } });
  const replies = [];
  for (const [status, reply] of [
    [200, (sent) => ({ access_token: [sent] })],
    [400, (sent) => ({ error: sent })],
    [400, (sent) => ({ error: 'invalid_grant', error_description: sent })],
  ]) {
    service.expireTokens();
    service.onToken = (form, to) => to.writeHead(status).end(JSON.stringify(reply(form.refresh_token ?? form.code)));
    replies.push(await read(visitor), (await connect(visitor, 'notes')).body);
  }
  await begin(visitor);
  for (const path of ['connectors', 'tenants/default/export', 'tenants/default/audit']) {
    const reply = await fetch(`${turnpike.url}/api/v1/${path}`, { headers: { authorization: `Bearer ${HOST_KEY}` } });
    expect(reply.status).toBe(200);
    replies.push(await reply.text());
  }
  expect(JSON.stringify(replies)).toContain('invalid_grant');
  expect(JSON.stringify([replies, turnpike.logs, model.requests])).not.toMatch(ANY_SECRET);
});
