import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startPostgres } from '../../chaos/lib/postgres.js';
import { setDiskFull } from '../../chaos/lib/util.js';
import { openPostgres } from '../../src/infra/store/postgres.ts';
import { POSTGRES_URL, SECRET } from '../support/database.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { gate, obey, refundOrder } from '../support/shop.ts';
import { spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const REFUND = 'refund_order {"order":7}';
const UNAVAILABLE = { code: 'store_unavailable', message: 'The database is not available. Try again shortly.' };

/** A server that these tests may break, unlike the one that the others share. */
let postgres;
beforeAll(async () => {
  if (POSTGRES_URL) postgres = await startPostgres();
}, 120_000);
afterAll(() => postgres?.stop());

async function setReadOnly(value) {
  await postgres.query(`alter system set default_transaction_read_only = ${value}`);
  await postgres.query('select pg_reload_conf()');
  await expect.poll(() => postgres.query('show transaction_read_only')).toEqual([{ transaction_read_only: value }]);
  if (value === 'on') await postgres.dropConnections();
}

const OUTAGES = POSTGRES_URL
  ? [
      ['PostgreSQL is down', () => postgres.crash(), () => postgres.start()],
      ['PostgreSQL is read-only, as a full or demoted one is', () => setReadOnly('on'), () => setReadOnly('off')],
    ]
  : [["SQLite's disk is full", ({ pid }) => setDiskFull(pid, true), ({ pid }) => setDiskFull(pid, false)]];

describe.skipIf(process.platform !== 'linux').each(OUTAGES)('while %s', { timeout: 90_000 }, (_name, begin, end) => {
  async function serveShop({ respond = obey, run = refundOrder.run, settings = {} } = {}) {
    const [model, server] = await Promise.all([
      startModel(respond),
      startMcpServer({ tools: [{ ...refundOrder, run }] }),
    ]);
    const folder = temporaryFolder();
    writeFileSync(join(folder, 'turnpike.yaml'), JSON.stringify(settings));
    const turnpike = await spawnTurnpike({ ...model.env, TURNPIKE_DATABASE_URL: postgres?.url }, folder);
    async function during(work) {
      await begin(turnpike);
      await work().finally(() => end(turnpike));
    }
    return { model, server, during, visitor: await turnpike.visitor({ server, visitor_id: crypto.randomUUID() }) };
  }

  it('messages and decisions are refused clearly, and work afterwards without a restart', async () => {
    const { server, visitor, during } = await serveShop();
    const [card] = (await visitor.say(REFUND)).cards;
    await during(async () => {
      expect(await visitor.say('Hi', { chatId: 'other' })).toMatchObject({ status: 503, body: UNAVAILABLE });
      expect(await visitor.decide(card)).toMatchObject({ status: 503, body: UNAVAILABLE });
      expect((await visitor.request('GET', '/sveda/health')).status).toBe(200);
    });
    expect(server.calls).toEqual([]);
    expect((await visitor.decide(card)).text).toBe('Done.');
    expect(server.calls).toHaveLength(1);
  });

  it('a write whose intent cannot be recorded is not sent', async () => {
    const thinking = gate();
    const { server, visitor, during } = await serveShop({
      // If the step was lost, the model gets both messages as one, and must not ask for the refund anew.
      respond: (request) =>
        request.lastUserText.includes('Hi') ? 'Hello.' : thinking.opened.then(() => obey(request)),
      settings: { rules: [{ source: 'host', action: 'run' }] },
    });
    const stream = await visitor.open({ prompt: REFUND });
    await during(async () => {
      thinking.open();
      expect((await stream.finished()).error).toMatchObject(UNAVAILABLE);
    });
    expect((await visitor.say('Hi')).text).toBe('Hello.');
    expect((await visitor.history()).messages[0].content).toBe(REFUND);
    expect(server.calls).toEqual([]);
  });

  it('the reply to a write is kept until it can be stored', async () => {
    const reply = gate();
    const { server, visitor, during } = await serveShop({ run: () => reply.opened });
    const [{ toolCallId }] = (await visitor.say(REFUND)).cards;
    const stream = await visitor.open({ toolDecisions: [{ toolCallId, decision: 'approve' }] });
    await expect.poll(() => server.calls).toHaveLength(1);
    await during(async () => {
      reply.open('Refunded.');
      expect(await stream.finished()).toMatchObject({ results: [{ status: 'ok' }], error: UNAVAILABLE });
    });
    await expect.poll(async () => (await visitor.history()).messages[1].parts.at(-1).status).toBe('ok');
    expect((await visitor.turn({})).text).toBe('Done.');
    expect(server.calls).toHaveLength(1);
  });
});

describe.skipIf(!POSTGRES_URL)('on a PostgreSQL server (needs TURNPIKE_TEST_DATABASE_URL)', () => {
  const start = async (databaseUrl) =>
    startTurnpike({ models: [(await startModel(obey)).setting], secret: SECRET, databaseUrl });
  const urlWith = (user, database = 'postgres') => `postgres://${user}@${new URL(postgres.url).host}/${database}`;

  it('a replica is not ready while the database is down', async () => {
    const { host } = await start(postgres.url);
    await postgres.crash();
    const down = await host('GET', '/sveda/ready').finally(postgres.start);
    expect(down).toMatchObject({ status: 503, body: { error: 'store_unavailable' } });
    expect((await host('GET', '/sveda/ready')).status).toBe(200);
  });

  it('replicas that start together on an empty database agree on one signing key', async () => {
    await postgres.query('create database together');
    await postgres.query("alter database together set default_transaction_isolation = 'repeatable read'");
    const replicas = await Promise.all([1, 2, 3, 4, 5].map(() => start(urlWith('postgres', 'together'))));
    const sets = await Promise.all(replicas.map(async ({ host }) => (await host('GET', '/api/v1/oauth/jwks')).body));
    expect(sets).toEqual(Array(5).fill({ keys: [sets[0].keys[0]] }));
  });

  it('a frozen transaction is ended, with no setting of the connection that PgBouncer would refuse', async () => {
    const store = await openPostgres(postgres.url, { connections: 1, timeoutMs: 7_000 }, pino({ level: 'silent' }));
    onTestFinished(() => store.close());
    const limit = sql`select setting, source from pg_settings where name = 'idle_in_transaction_session_timeout'`;
    expect((await store.transaction((db) => limit.execute(db))).rows).toMatchObject([{ setting: '7000' }]);
    expect((await limit.execute(store.db)).rows).toEqual([{ setting: '0', source: 'default' }]);
  });

  describe('a wrong URL stops the start with its cause, and without the password', () => {
    beforeAll(async () => {
      await postgres.query("create database latin template template0 encoding 'LATIN1'");
      await postgres.query("create role guarded login password 'right'");
      const rules = 'host all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n';
      writeFileSync(join(postgres.folder, 'pg_hba.conf'), rules);
      await postgres.crash();
      await postgres.start();
    });

    it.each([
      ['guarded:hunter2', 'postgres', 'password authentication failed for user "guarded"'],
      ['guarded', 'postgres', 'asks for a password'],
      ['guarded:right', 'postgres', 'permission denied for schema public'],
      ['postgres:hunter2', 'missing', 'database "missing" does not exist'],
      ['postgres:hunter2', 'latin', 'its encoding is LATIN1'],
      ['guarded:12/hunter2', 'postgres', '/ as %2F'],
      ['guarded:a@hunter2#b', 'postgres', '# as %23'],
    ])('%s, %s', async (user, database, cause) => {
      const error = await start(urlWith(user, database)).catch((error) => error);
      expect(error.message).toMatch(/^TURNPIKE_DATABASE_URL: /);
      expect(error.message).toContain(cause);
      expect(`${error.stack} ${error.cause}`).not.toContain('hunter2');
    });

    it('a server that is down', async () => {
      await postgres.crash();
      await expect(start(urlWith('postgres:hunter2')).finally(postgres.start)).rejects.toThrow(
        /^TURNPIKE_DATABASE_URL: the database cannot be used: connect ECONNREFUSED 127.0.0.1:\d+\. Check the [^@]+$/,
      );
    });
  });
});
