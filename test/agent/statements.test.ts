import { PostgresDriver, SqliteDriver } from 'kysely';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { leaseChat } from '../../src/agent/chats/lease.ts';
import { readEntries } from '../../src/agent/chats/rows.ts';
import { limitsSchema } from '../../src/infra/limits.ts';
import { openStorage } from '../../src/infra/store/open.ts';
import { databaseFor, POSTGRES_URL } from '../support/database.ts';
import { startShop } from '../support/shop.ts';
import { HOST_KEY, temporaryFolder } from '../support/turnpike.ts';

/** Collects the text of the wanted statements, whichever connection runs them. */
function watchStatements(isWanted) {
  const statements = [];
  const { prototype } = POSTGRES_URL ? PostgresDriver : SqliteDriver;
  const { acquireConnection } = prototype;
  const watched = new WeakSet();
  const spy = vi.spyOn(prototype, 'acquireConnection').mockImplementation(async function () {
    const connection = await acquireConnection.call(this);
    if (watched.has(connection)) return connection;
    watched.add(connection);
    const executeQuery = connection.executeQuery.bind(connection);
    connection.executeQuery = (query) => {
      if (isWanted(query)) statements.push(query.sql);
      return executeQuery(query);
    };
    return connection;
  });
  onTestFinished(() => spy.mockRestore());
  return statements;
}

it('a turn with one read asks the database no more than it must', async () => {
  const { turnpike, server } = await startShop();
  const visitor = await turnpike.visitor({ server, tenant_id: 'counted' });
  // Timers run statements too. Those name no tenant and no chat, apart from the ones that store usage.
  const statements = watchStatements(
    ({ sql, parameters }) =>
      parameters.some((value) => /^(counted$|chat_)/.test(value)) &&
      !/^insert into "(usage|tenant_totals|problems|spending|activity)"/.test(sql),
  );
  expect((await visitor.say('get_order {"order":7}')).results).toMatchObject([{ status: 'ok' }]);

  // A turn that was slow to start reads its budget once more.
  const isBudget = (sql) => sql.includes('"budgets"');
  expect(statements.filter(isBudget).length).toBeOneOf([2, 3]);
  const save = (...tables) =>
    POSTGRES_URL ? ['with guard'] : ['update chats', ...tables.map((name) => `insert ${name}`)];
  const outline = (sql) => /^select|^\w+ \w+/.exec(sql.replace(/into |"/g, ''))[0];
  expect(statements.filter((sql) => !isBudget(sql)).map(outline)).toEqual([
    'select', // The visitor.
    'insert chats',
    ...save('entries'),
    'select', // The brakes and grants, for the call.
    ...save('entries', 'audit'),
    ...save('entries'),
  ]);
});

describe('a save', () => {
  async function leaseNewChat() {
    const dataDir = temporaryFolder();
    const settings = { dataDir, hostApiKey: HOST_KEY, limits: limitsSchema.parse({}), ...(await databaseFor(dataDir)) };
    const { store } = await openStorage(settings, pino({ level: 'silent' }));
    onTestFinished(() => store.close());
    const visitor = { tenantId: 'shop', id: 'ada' };
    const lease = { store, visitor, chatId: 'chat', channel: 'chat', holder: 'turn', leaseMs: 60_000 };
    const chat = await leaseChat(lease, 'Hi');
    const storedTexts = async () => (await readEntries(store.db, chat.key)).map(({ text }) => text);
    return { store, chat, storedTexts };
  }

  it.each([1, 40, 41])('of %i entries stores all of them, or none once the lease is lost', async (length) => {
    const { store, chat, storedTexts } = await leaseNewChat();
    const texts = Array.from({ length }, (_, index) => `$${index + 1}`);
    for (const text of texts) chat.append({ kind: 'user', id: text, text });
    await chat.save();
    expect(await storedTexts()).toEqual(texts);

    await store.db.updateTable('chats').set({ holder: 'another' }).execute();
    chat.replaceFrom(0, [{ kind: 'user', id: 'new', text: 'Too late' }]);
    await expect(chat.save()).rejects.toMatchObject({ code: 'chat_busy' });
    expect(await storedTexts()).toEqual(texts);
  });

  it('that timed out, and reaches the database after a later one, changes nothing', async () => {
    const { store, chat, storedTexts } = await leaseNewChat();
    const writeGuarded = vi.spyOn(store, 'writeGuarded').mockRejectedValueOnce(new Error('Timed out'));
    const entry = { kind: 'user', id: 'one', text: 'Old' };
    chat.append(entry);
    await expect(chat.save()).rejects.toThrow('Timed out');
    entry.text = 'New';
    await chat.save();

    expect(await store.writeGuarded(...writeGuarded.mock.calls[0])).toBeUndefined();
    expect(await storedTexts()).toEqual(['New']);
  });
});
