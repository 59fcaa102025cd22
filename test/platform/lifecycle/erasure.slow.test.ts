import { request } from 'node:http';
import { describe, expect, it } from 'vitest';
import { OWNERS } from '../../../src/platform/lifecycle/owners.ts';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { addApp, addVisitor, populate, relayTurn } from '../../data/populate.ts';
import { startStage } from '../../data/stage.ts';
import { BOOKKEEPING, dump, emptyTables, tablesWith } from '../../data/tables.ts';
import { sample } from '../../files/support.ts';
import { startPlatform } from '../../support/apps.ts';
import { listen } from '../../support/oauth.ts';
import { gate, refundOrder } from '../../support/shop.ts';
import { HOST_KEY } from '../../support/turnpike.ts';

/** No random id can hold these by chance. */
const [GONE, LEAVER] = ['gone+shop', 'lee+ver'];

async function collect(records) {
  const all = [];
  for await (const record of records) all.push(record);
  return all;
}

/** Rows whose parent has gone name nobody, and yet are somebody's. */
function orphansIn(rows) {
  const links = [
    ...['entries', 'ratings', 'images'].map((table) => [table, 'chat_key', 'chats', 'key']),
    ['document_parts', 'document_key', 'documents', 'key'],
    ['knowledge_passages', 'article_key', 'knowledge_articles', 'key'],
    ['relayed', 'chat_key', 'chats', 'key'],
    ['oauth_authorizations', 'installation_id', 'installations', 'id'],
    ['oauth_access_tokens', 'authorization_id', 'oauth_authorizations', 'id'],
  ];
  expect(links.map(([table]) => table)).toEqual(Object.keys(OWNERS).filter((table) => OWNERS[table].goesWith));
  return links.flatMap(([table, column, parent, key]) =>
    rows[table].filter((row) => !rows[parent].some((other) => other[key] === row[column])),
  );
}

/** A subject with a turn running in one replica and read through another, and two bystanders. */
async function startCrowd(others) {
  const stage = await startStage();
  const turnpike = await stage.start();
  const second = await stage.start({ dataDir: turnpike.dataDir });
  const app = await addApp(turnpike, GONE);
  const leaver = await addVisitor(turnpike, app, GONE, LEAVER);
  for (const [tenant, visitor] of others) await addVisitor(turnpike, app, tenant, visitor);
  const exportsOfOthers = () =>
    Promise.all(others.map(([tenant, id]) => collect(turnpike.client.tenant(tenant).exportVisitor(id))));
  await expect.poll(async () => (await dump(turnpike.dataDir)).outbox.every((row) => row.last_error)).toBe(true);
  const before = await exportsOfOthers();
  const stream = await relayTurn(stage, turnpike, second, leaver);
  /** Closing writes the usage that each replica still holds. */
  const finalRows = () => Promise.all([turnpike.close(), second.close()]).then(() => dump(turnpike.dataDir));
  return { stage, turnpike, second, leaver, stream, before, exportsOfOthers, finalRows };
}

describe('the schema', () => {
  it('has no table without an owner, and none that these tests leave empty', async () => {
    const { turnpike } = await populate(await startStage());
    const rows = await dump(turnpike.dataDir);
    expect([...Object.keys(rows), ...BOOKKEEPING].sort(), 'Give it a rule in src/platform/lifecycle/owners.ts').toEqual(
      Object.keys(OWNERS).sort(),
    );
    expect(emptyTables(rows), 'Give it a row in test/data/populate.ts').toEqual([]);
    expect(tablesWith(rows, 'north').filter((table) => OWNERS[table].unowned)).toEqual(['apps']);
  }, 90_000);
});

describe('erasure', () => {
  it("ends a visitor's tokens and turns, leaves nothing of theirs, and takes nothing of anyone else's", async () => {
    const crowd = await startCrowd([[GONE, 'LEE+VER']]);
    const { turnpike, second, leaver } = crowd;
    await second.client.tenant(GONE).eraseVisitor(LEAVER);

    expect((await crowd.stream.finished()).error.code).toBe('unauthorized');
    expect((await turnpike.withToken(leaver.token).say('Hi')).status).toBe(401);
    const context = await turnpike.withToken(leaver.tokens.access_token).request('GET', '/api/v1/app/context');
    expect(context.status).toBe(401);
    expect(await crowd.exportsOfOthers()).toEqual(crowd.before);
    const rows = await crowd.finalRows();
    expect(tablesWith(rows, LEAVER)).toEqual([]);
    expect(orphansIn(rows)).toEqual([]);
  }, 90_000);

  it("leaves nothing of a tenant once its apps are told, and takes nothing of another's", async () => {
    const crowd = await startCrowd([['stays', LEAVER]]);
    const { stage, turnpike, second, leaver } = crowd;
    stage.hooks.status = 200;
    await second.client.tenant(GONE).erase();

    expect((await crowd.stream.finished()).error.code).toBe('unauthorized');
    expect((await turnpike.withToken(leaver.token).say('Hi')).status).toBe(401);
    await expect.poll(async () => tablesWith(await dump(turnpike.dataDir), GONE)).toEqual([]);
    expect(stage.hooks.received.at(-1).body).toMatchObject({ topic: 'app/uninstalled', shopId: GONE });
    expect(await crowd.exportsOfOthers()).toEqual(crowd.before);
    const rows = await crowd.finalRows();
    expect(tablesWith(rows, GONE)).toEqual([]);
    expect(orphansIn(rows)).toEqual([]);
  }, 90_000);

  it('is not undone for old tokens by a new mint, which starts afresh', async () => {
    const { turnpike, client, visitor } = await startPlatform();
    await visitor.say('Hi');
    await client.tenant('default').eraseVisitor('visitor');
    const again = await turnpike.visitor();
    expect((await visitor.say('Hi')).status).toBe(401);
    expect(await again.history()).toBeUndefined();
    expect((await again.say('Hi')).text).toBe('Hello.');
  });

  it('refuses a message that was still being sent', async () => {
    const { turnpike, client, visitor } = await startPlatform({ limits: { visitorRequestsPerMinute: 50 } });
    const headers = { authorization: `Bearer ${visitor.token}`, 'content-type': 'application/json' };
    const slow = request(`${turnpike.url}/sveda/message`, { method: 'POST', headers });
    const answered = new Promise((resolve) => slow.on('response', (response) => resolve(response.resume().statusCode)));
    slow.write('{"chatId":"chat",');
    // It is counted once its token has been accepted.
    await expect.poll(async () => (await dump(turnpike.dataDir)).rate_counts).toHaveLength(1);
    await client.tenant('default').eraseVisitor('visitor');
    slow.end('"prompt":"Hi"}');
    expect(await answered).toBe(401);
    expect((await dump(turnpike.dataDir)).chats).toEqual([]);
  });

  it('is not undone by a write that returns afterwards', async () => {
    const slow = gate();
    const hostTools = [{ ...refundOrder, run: () => slow.opened }];
    const { turnpike, client, visitor, server } = await startPlatform({ hostTools, mint: { visitor_id: LEAVER } });
    const decided = visitor.decide((await visitor.say('refund_order {"order":7}')).cards[0]);
    await expect.poll(() => server.calls).toHaveLength(1);
    await client.tenant('default').eraseVisitor(LEAVER);
    slow.open('Refunded.');
    await decided;
    await turnpike.close();
    const rows = await dump(turnpike.dataDir);
    expect([tablesWith(rows, LEAVER), rows.entries]).toEqual([[], []]);
  });

  it('of a tenant needs its id twice', async () => {
    const { turnpike, visitor } = await startPlatform();
    for (const [path, body] of [['visitors/../erase'], ['erase', { confirm: 'other' }]]) {
      expect((await turnpike.host('POST', `/api/v1/tenants/default/${path}`, body)).status).toBe(422);
    }
    expect((await visitor.say('Hi')).text).toBe('Hello.');
  });
});

describe('an export', () => {
  it("holds every kind of a subject's data, no credential, and nothing of anyone else's", async () => {
    const stage = await startStage();
    const turnpike = await stage.start();
    const app = await addApp(turnpike, 'north');
    await addVisitor(turnpike, app, 'north', 'ada');
    await addVisitor(turnpike, app, GONE, LEAVER);
    await (await turnpike.visitor({ tenant_id: 'north', visitor_id: 'co+worker' })).say('Hi');
    const north = turnpike.client.tenant('north');
    const [own, whole] = [await collect(north.exportVisitor('ada')), await collect(north.export())];

    const typesIn = (records) => [...new Set(records.map(({ type }) => type))].sort();
    const personal =
      'authorization call chat connection content_report document document_part entry feedback grant image run task usage visitor webhook';
    expect(typesIn(own)).toEqual(personal.split(' '));
    expect(typesIn(whole)).toEqual(
      [...personal.split(' '), 'article', 'connector', 'budget', 'installation', 'tenant'].sort(),
    );
    const first = (type) => own.find((record) => record.type === type).data;
    expect(first('entry')).toMatchObject({ chat_id: 'chat', body: { text: 'I am ada, Zoë’s 友 🙂' } });
    expect(first('image').base64).toBe(sample('red.png').toString('base64'));
    expect(JSON.stringify(own)).not.toContain('co+worker');
    expect(JSON.stringify(whole)).toContain('co+worker');

    const rows = await dump(turnpike.dataDir);
    const sealed = [rows.visitors.map((row) => row.host_server), rows.oauth_authorizations.map((r) => r.refresh_hash)];
    for (const text of [GONE, LEAVER, 'mcp-token', '127.0.0.1', ...sealed.flat().filter(Boolean)]) {
      expect(JSON.stringify(whole)).not.toContain(text);
    }
  }, 90_000);

  it('has each record once across pages, all of which erasure then removes', async () => {
    const { turnpike, client, visitor } = await startPlatform();
    const ids = Array.from({ length: 205 }, (_, n) => `v${n}`);
    await Promise.all(ids.map((visitor_id) => turnpike.visitor({ visitor_id })));
    const texts = Array.from({ length: 45 }, (_, n) => `Message ${n}`);
    await visitor.turn({ messages: texts.map((content) => ({ role: 'user', content })) });

    const records = await collect(client.tenant('default').export());
    const dataOf = (type) => records.filter((record) => record.type === type).map(({ data }) => data);
    expect(
      dataOf('visitor')
        .map(({ id }) => id)
        .sort(),
    ).toEqual([...ids, 'visitor'].sort());
    expect(dataOf('entry').flatMap(({ body }) => body.text ?? [])).toEqual(texts);
    await client.tenant('default').erase();
    expect(await collect(client.tenant('default').export())).toEqual([]);
  });

  it('throws in turnpike/host if it is refused or cut short', async () => {
    const { turnpike } = await startPlatform();
    const exportFrom = (url, hostKey) => collect(createHostClient({ url, hostKey }).tenant('north').export());
    await expect(exportFrom(turnpike.url, 'wrong')).rejects.toMatchObject({ status: 401, code: 'unauthorized' });
    const cutShort = await listen((_request, response) =>
      response.writeHead(200, { 'content-type': 'application/x-ndjson' }).end('{"type":"tenant","data":{}}\n{"ty'),
    );
    await expect(exportFrom(cutShort, HOST_KEY)).rejects.toThrow('cut short');
  });
});
