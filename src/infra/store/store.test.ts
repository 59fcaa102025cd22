import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sql } from 'kysely';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { prepared } from './prepared.ts';
import { openSqlite } from './sqlite.ts';

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'turnpike-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

const log = pino({ level: 'silent' });
async function open(folder = newFolder()) {
  const store = await openSqlite(folder, log);
  onTestFinished(() => store.close());
  return store;
}

const add = prepared((db, { id, instructions }) =>
  db.insertInto('tenants').values({ id, instructions, suspended: 0, writes_paused: 0 }),
);
const adding =
  (id, instructions = null) =>
  (db) =>
    add(db, { id, instructions }).then(() => id);
const idsIn = async ({ db }) =>
  (await db.selectFrom('tenants').select('id').orderBy('id').execute()).map(({ id }) => id);

describe('transactions asked for together', () => {
  it('succeed or are undone each by itself, and are committed when they resolve', async () => {
    const folder = newFolder();
    const [store, otherConnection] = [await open(folder), await open(folder)];
    const refusal = new Error('Not this one');
    const outcomes = await Promise.allSettled([
      store.transaction(adding('a')).then(() => idsIn(otherConnection)),
      store.transaction((db) => adding('b')(db).then(() => Promise.reject(refusal))),
      store.transaction((db) => adding('c')(db).then(() => adding('a')(db))),
      store.transaction(adding('d'), { durable: true }),
    ]);
    expect(outcomes).toMatchObject([
      { value: ['a', 'd'] },
      { reason: refusal },
      { reason: { code: 'store_unavailable' } },
      { value: 'd' },
    ]);
  });

  it('are stored only if they are told so when the disk fills, and the store goes on', async () => {
    const store = await open();
    await sql`pragma max_page_count = 200`.execute(store.db);
    const works = [adding('a'), adding('b', 'x'.repeat(2_000_000)), adding('c')];
    const outcomes = await Promise.allSettled(works.map((work) => store.transaction(work)));
    expect(outcomes[1]).toMatchObject({ reason: { code: 'store_unavailable' } });
    expect(await idsIn(store)).toEqual(outcomes.flatMap(({ value }) => value ?? []));
    expect(await store.transaction(adding('d'))).toBe('d');
  });

  it('are seen through by a close', async () => {
    const folder = newFolder();
    const store = await openSqlite(folder, log);
    await Promise.all([store.transaction(adding('a'), { durable: true }), store.close()]);
    expect(await idsIn(await open(folder))).toEqual(['a']);
  });
});

it('runs a prepared query with each call’s own values, and builds it once for each length of list', async () => {
  const store = await open();
  for (const id of 'abc') await store.transaction(adding(id));
  let builds = 0;
  const select = prepared((db, { ids, except }) => {
    builds++;
    return db.selectFrom('tenants').select('id').where('id', 'in', ids).where('id', '!=', except).orderBy('id');
  });
  const found = async (db, ids, except) => (await select(db, { ids, except })).rows.map(({ id }) => id).join('');
  expect(await found(store.db, ['a', 'b'], 'a')).toBe('b');
  expect(await store.transaction((db) => found(db, ['c', 'a'], 'b'))).toBe('ac');
  expect(await found(store.db, ['a', 'b', 'c'], 'c')).toBe('ab');
  expect(builds).toBe(2);
});
