import { describe, expect, it } from 'vitest';
import { loadRows, loadText } from '../../src/agent/chats/whole-files.ts';
import { DAY_MS } from '../../src/util/time.ts';
import { withDatabase } from '../data/tables.ts';
import { stopClock } from '../support/apps.ts';
import { runSql } from '../support/database.ts';
import { startShop } from '../support/shop.ts';
import { dataUrl, keep, sample, upload } from './support.ts';

async function start(files = {}) {
  const { turnpike, visitor, model } = await startShop({ limits: { files } });
  const send = (part, chatId = 'chat') => visitor.turn({ chatId, messages: [{ role: 'user', parts: [part] }] });
  const attach = async (name, content) => ({
    type: 'file',
    name,
    id: (await keep(turnpike, visitor, [name, content])).id,
  });
  const load = (what, chatId, ...names) =>
    withDatabase(turnpike.dataDir, async (db) => {
      const { key } = await db.selectFrom('chats').select('key').where('id', '=', chatId).executeTakeFirstOrThrow();
      const rows = await db.selectFrom('entries').select('body').where('chat_key', '=', key).orderBy('seq').execute();
      return String(await what(db, { key, entries: rows.map(({ body }) => JSON.parse(body)) }, ...names));
    });
  const stored = async (table = 'documents') => (await runSql(turnpike.dataDir, `select * from ${table}`)).length;
  return { turnpike, visitor, model, send, attach, load, stored };
}

describe('a document that the server read', () => {
  it('keeps every row beside the start that the model gets, in each chat, until that is deleted', async () => {
    const { visitor, model, send, attach, load, stored } = await start({ chars: 100 });
    const orders = Array.from({ length: 20_000 }, (_, order) => ({ order, buyer: `友人${order}` }));
    const csv = `order;buyer\n${orders.map((row) => Object.values(row).join(';')).join('\n')}`;
    const file = await attach('orders.csv', csv);
    expect((await send(file)).notices).toMatchObject([{ code: 'attachment_cut' }]);
    expect(model.requests[0].lastUserText).toContain(
      '20000 rows, with the columns ["order","buyer"]. Its last row is [19999,"友人19999"]\n\norder;buyer\n0;友人0',
    );
    await send(file);
    await send(file, 'other');
    expect(await stored()).toBe(2);

    await visitor.request('DELETE', '/sveda/chat-histories/chat');
    expect(await load(loadRows, 'other', 'orders.csv')).toBe(JSON.stringify(orders));
    expect(await load(loadText, 'other', 'orders.csv')).toBe(csv);
    await visitor.request('DELETE', '/sveda/chat-histories/other');
    expect([await stored(), await stored('document_parts')]).toEqual([0, 0]);
  });

  it("gives a workbook's rows by sheet, and says what there is to choose from", async () => {
    const { send, load } = await start();
    await send({ type: 'file', name: 'bank.xlsx', url: dataUrl(sample('statement.xlsx')) });
    expect(JSON.parse(await load(loadRows, 'chat', 'bank.xlsx', 'March'))).toEqual([
      { Date: '2026-03-03', Description: 'North Supply', 'Paid in': null, 'Paid out': 450, Balance: 750 },
      { Date: '2026-03-04', Description: 'A. Okafor', 'Paid in': 450, 'Paid out': null, Balance: 1200 },
      { Date: '2026-03-09', Description: 'Bank fee', 'Paid in': null, 'Paid out': 5.1, Balance: 1194.9 },
    ]);
    await expect(load(loadRows, 'chat', 'bank.xlsx')).rejects.toThrow('["March","Rates & fees"]');
    await expect(load(loadText, 'chat', 'bank')).rejects.toThrow('It has: ["bank.xlsx"]');
  });

  it('is not kept past the limit of a file or a chat, which both sides are told', async () => {
    const { model, send, attach, load } = await start({ chars: 10, keptBytes: 1000 });
    await send(await attach('a.txt', 'a'.repeat(600)));
    for (const [name, length, words] of [
      ['b.txt', 600, "This chat's files are at their limit of 1000 bytes"],
      ['c.txt', 2000, 'Its text could not be kept whole'],
    ]) {
      expect((await send(await attach(name, 'b'.repeat(length)))).notices[0].message).toContain(words);
      expect(model.requests.at(-1).lastUserText).toContain(words);
      await expect(load(loadText, 'chat', name)).rejects.toThrow('not kept whole');
    }
    expect(await load(loadText, 'chat', 'a.txt')).toHaveLength(600);
  });
});

describe('an upload that no message has named', () => {
  it("is stored only on request, and is its visitor's alone", async () => {
    const { turnpike, visitor, attach, stored } = await start();
    await upload(turnpike, visitor, [['a.txt', 'Secret']]);
    expect(await stored()).toBe(0);
    const messages = [{ role: 'user', parts: [await attach('a.txt', 'Secret')] }];
    for (const who of [{ visitor_id: 'other' }, { tenant_id: 'other' }]) {
      expect((await (await turnpike.visitor(who)).turn({ messages })).status).toBe(422);
    }
  });

  it("gives way once all of its tenant's visitors have too many", async () => {
    const { turnpike, stored } = await start({ keptBytes: 1000 });
    const files = [...'abc'].map((letter) => ['a.txt', letter.repeat(989)]);
    for (let at = 0; at < 21; at++) {
      await upload(turnpike, await turnpike.visitor({ visitor_id: `v${at}` }), files, { query: '?keep=true' });
    }
    expect(await stored()).toBe(60);
  });

  it('gives way to newer ones, and is deleted after a day', async () => {
    const { turnpike, send, attach, stored } = await start({ keptBytes: 1000 });
    const files = [];
    for (const letter of 'abcd') files.push(await attach('a.txt', letter.repeat(900)));
    expect((await send({ ...files[0], text: 'a' })).body.message).toContain('Attach it again');
    await send(files[1]);
    expect(await stored()).toBe(3);
    stopClock()(2 * DAY_MS);
    await turnpike.restart();
    await expect.poll(stored).toBe(1);
  });
});
