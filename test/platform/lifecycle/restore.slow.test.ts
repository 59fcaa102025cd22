import { execFile } from 'node:child_process';
import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startPostgres } from '../../../chaos/lib/postgres.js';
import { HOUR_MS } from '../../../src/util/time.ts';
import { stopClock } from '../../support/apps.ts';
import { SECRET } from '../../support/database.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { startModel } from '../../support/model.ts';
import { gate, obey, refundOrder } from '../../support/shop.ts';
import { COMMAND, spawnTurnpike, temporaryFolder } from '../../support/turnpike.ts';
import { startTasks, stepByStep } from '../tasks/support.ts';

const exec = promisify(execFile);
const turnpikeCommand = (args, env = {}) => exec(process.execPath, [COMMAND, ...args], { env, cwd: temporaryFolder() });
const RESTORED = {
  reason: 'restored',
  choices: ['approve', 'deny'],
  explanation: expect.stringContaining('may already'),
};
const ON_SQLITE = { databaseUrl: undefined, secret: SECRET };

/** A deployment with unfinished work of each kind. `finish` does all of it, as happens after a backup. */
async function withUnfinishedWork(options) {
  const pass = stopClock();
  const held = gate();
  const shop = await startTasks({
    ...options,
    hostTools: [refundOrder, { ...refundOrder, name: 'cancel_order' }],
    limits: { tokenLifetimeSeconds: 86_400 },
    async respond(request) {
      if (request.lastUserText.includes('Slowly')) await held.opened;
      return stepByStep(request);
    },
  });
  const { visitor, server, model, create, tasks, runsOf, ended } = shop;
  const elsewhere = { chatId: 'allow' };
  await visitor.decide((await visitor.say('refund_order {"order":0}', elsewhere)).cards[0], 'always_allow', elsewhere);
  const [card] = (await visitor.say('cancel_order {"order":1}\nrefund_order {"order":2}')).cards;
  const due = await create('refund_order {"order":3}', {
    cron: `${new Date(Date.now() + 1_800_000).getUTCMinutes()} * * * *`,
  });
  const slow = await create('Slowly\nrefund_order {"order":4}');
  const asked = model.requests.length;
  const running = await tasks.runNow(slow.id);
  await expect.poll(() => model.requests).toHaveLength(asked + 1);
  const queued = await tasks.runNow(slow.id);

  async function finish() {
    held.open();
    for (const next of (await visitor.decide(card)).cards) await visitor.decide(next);
    await ended(queued);
    pass(HOUR_MS);
    await expect.poll(() => runsOf(due), { timeout: 20_000 }).toMatchObject([{ status: 'completed' }]);
    expect(server.calls.map(({ input }) => input.order).sort()).toEqual([0, 1, 2, 3, 4, 4]);
  }

  async function expectNothingRepeated() {
    const sent = server.calls.length;
    const parked = { status: 'needs_approval', pending_approvals: [RESTORED] };
    await expect.poll(() => runsOf(due), { timeout: 20_000 }).toMatchObject([parked]);
    for (const run of [running, queued]) expect(await ended(run)).toMatchObject(parked);
    const { parts } = (await visitor.history()).messages.at(-1);
    expect(JSON.stringify(parts)).toContain('may already have been done');
    expect((await visitor.decide(card, 'always_allow')).status).toBe(403);
    // The rest of that answer asks too, though its tool is always allowed.
    expect((await visitor.decide(card, 'deny')).cards).toMatchObject([{ input: { order: 2 }, ...RESTORED }]);
    expect(server.calls).toHaveLength(sent);

    expect((await visitor.say('refund_order {"order":5}')).results.at(-1)).toMatchObject({ status: 'ok' });
    pass(HOUR_MS);
    await expect.poll(() => runsOf(due), { timeout: 20_000 }).toMatchObject([parked, { status: 'completed' }]);
  }
  return { ...shop, card, pass, finish, expectNothingRepeated };
}

async function backUp({ dataDir }) {
  const file = join(temporaryFolder(), 'backup.db');
  await turnpikeCommand(['backup', file, '--data-dir', dataDir]);
  return file;
}

/** Takes out of a backup what format 11 did not have. */
function asFormat11(file) {
  const database = new DatabaseSync(file);
  database.exec('update continuity set origin = null, clock_at = null');
  database.close();
  return file;
}

function copiedIntoPlace(file) {
  const dataDir = temporaryFolder();
  copyFileSync(file, join(dataDir, 'turnpike.db'));
  return { dataDir };
}

describe('a restore on SQLite', () => {
  it.each([
    ['turnpike restore', (file, dataDir) => turnpikeCommand(['restore', file, '--data-dir', dataDir]).then(() => ({}))],
    ['copying a backup into place', copiedIntoPlace],
    ['copying a backup that records no origin', (file) => copiedIntoPlace(asFormat11(file))],
  ])(
    'repeats no write after %s',
    async (_way, restore) => {
      const { turnpike, finish, expectNothingRepeated } = await withUnfinishedWork(ON_SQLITE);
      const file = await backUp(turnpike);
      await finish();
      await turnpike.close();
      const place = await restore(file, turnpike.dataDir);
      await expect(turnpike.restart({ ...place, secret: `not ${SECRET}` })).rejects.toThrow('TURNPIKE_SECRET');
      await turnpike.restart(place);
      await expectNothingRepeated();
    },
    90_000,
  );

  it('is noticed in a copy of the data directory, and is not seen in a restart', async () => {
    const { turnpike, visitor } = await withUnfinishedWork(ON_SQLITE);
    await turnpike.restart();
    expect(JSON.stringify(await visitor.history())).not.toContain('may already');
    await turnpike.close();
    const dataDir = temporaryFolder();
    cpSync(turnpike.dataDir, dataDir, { recursive: true });
    await turnpike.restart({ dataDir });
    expect(JSON.stringify(await visitor.history())).toContain('may already');
  }, 90_000);

  it('can be declared with --in-place, and a card that then expires has an unknown outcome', async () => {
    const { turnpike, tenant, card, pass } = await withUnfinishedWork(ON_SQLITE);
    await turnpike.close();
    await turnpikeCommand(['restore', '--in-place', '--data-dir', turnpike.dataDir]);
    pass(25 * HOUR_MS);
    await turnpike.restart();
    expect((await tenant.audit({ chat_id: 'chat' })).data).toMatchObject([{ outcome: 'unknown' }]);
    expect((await (await turnpike.visitor()).decide(card)).results[0].status).toBe('unknown');
  }, 90_000);

  it('changes nothing while a server runs or with a file that is no backup, and keeps what it replaces', async () => {
    const { turnpike } = await startTasks(ON_SQLITE);
    const { dataDir } = turnpike;
    const file = await backUp(turnpike);
    const restore = (...args) => turnpikeCommand(['restore', ...args, '--data-dir', dataDir]);
    await expect(restore(file)).rejects.toThrow('in use by another');
    await turnpike.close();
    const [before, stored] = [readdirSync(dataDir), readFileSync(join(dataDir, 'turnpike.db'))];
    const bad = join(temporaryFolder(), 'bad.db');
    await expect(restore()).rejects.toThrow('Give either');
    await expect(restore(bad)).rejects.toThrow('There is no file');
    for (const [text, why] of [
      ['', 'none of'],
      ['Text. '.repeat(100), 'not a database'],
    ]) {
      writeFileSync(bad, text);
      await expect(restore(bad)).rejects.toThrow(why);
    }
    expect(readdirSync(dataDir)).toEqual(before);
    const [, replaced] = /is in (.*)\. Delete/.exec((await restore(file)).stdout);
    expect(readFileSync(join(replaced, 'turnpike.db')).equals(stored)).toBe(true);
  }, 90_000);
});

describe('a restore on PostgreSQL', () => {
  /** A server of its own, used as the manual says: by an owner who is no superuser. */
  async function startDatabase() {
    const postgres = await startPostgres();
    onTestFinished(postgres.stop);
    await postgres.query('create user turnpike');
    async function create(name) {
      await postgres.query(`create database ${name} owner turnpike`);
      return `postgres://turnpike@${new URL(postgres.url).host}/${name}`;
    }
    return { postgres, create, databaseUrl: await create('live') };
  }

  it.each([
    ['pg_restore', 'select'],
    ['pg_restore of a dump that records no origin', 'update continuity set origin = null'],
  ])(
    'repeats no write after %s',
    async (_way, change) => {
      const { create, databaseUrl } = await startDatabase();
      const { turnpike, finish, expectNothingRepeated } = await withUnfinishedWork({ databaseUrl, secret: SECRET });
      const file = join(temporaryFolder(), 'turnpike.dump');
      await exec('pg_dump', ['--format=custom', `--file=${file}`, databaseUrl]);
      await finish();
      const restored = await create('restored');
      await exec('pg_restore', ['--no-owner', '--single-transaction', `--dbname=${restored}`, file]);
      await exec('psql', [restored, '-c', change]);
      await turnpike.restart({ databaseUrl: restored });
      await expectNothingRepeated();
    },
    90_000,
  );

  it.each([
    ['', 'select'],
    [', where the timeline is withheld', 'revoke execute on function pg_current_wal_lsn from public'],
  ])(
    'repeats no write after recovery to an earlier point under a running replica%s',
    async (_where, change) => {
      const { postgres, databaseUrl } = await startDatabase();
      await exec('psql', [databaseUrl.replace('turnpike@', 'postgres@'), '-c', change]);
      const { finish, expectNothingRepeated } = await withUnfinishedWork({ databaseUrl, secret: SECRET });
      const base = `${postgres.folder}-base`;
      await exec('pg_basebackup', ['--checkpoint=fast', '--no-sync', `--pgdata=${base}`, `--dbname=${postgres.url}`]);
      writeFileSync(join(base, 'recovery.signal'), '');
      writeFileSync(join(base, 'postgresql.auto.conf'), "restore_command = 'false'\nhot_standby = off\n");
      await exec('chown', ['-R', `--reference=${postgres.folder}`, base]);
      await finish();
      await postgres.crash();
      rmSync(postgres.folder, { recursive: true });
      await exec('mv', [base, postgres.folder]);
      await postgres.start();
      await expect.poll(() => postgres.query('select'), { timeout: 20_000 }).toBeDefined();
      await expectNothingRepeated();
    },
    90_000,
  );

  it('is not seen in copy-db or a crash, but in going back to the SQLite file', async () => {
    const { postgres, databaseUrl } = await startDatabase();
    const [model, server] = await Promise.all([startModel(obey), startMcpServer({ tools: [refundOrder] })]);
    const cwd = temporaryFolder();
    const serve = (url?) => spawnTurnpike({ ...model.env, TURNPIKE_SECRET: SECRET, TURNPIKE_DATABASE_URL: url }, cwd);
    const historyAt = async (turnpike) => JSON.stringify(await (await turnpike.visitor()).history());
    const first = await serve();
    await (await first.visitor({ server })).say('refund_order {"order":1}');
    await first.kill('SIGTERM');

    await turnpikeCommand(['copy-db', '--data-dir', first.dataDir], { TURNPIKE_DATABASE_URL: databaseUrl });
    await postgres.crash();
    await postgres.start();
    expect(await historyAt(await serve(databaseUrl))).toContain('until you approve');
    rmSync(join(first.dataDir, 'moved-to-postgres'));
    expect(await historyAt(await serve())).toContain('may already have been done');
  }, 90_000);
});
