import { expect, it } from 'vitest';
import { listConversations } from '../../../src/platform/conversations/list.ts';
import { earliestId } from '../../../src/util/ids.ts';
import { withDatabase } from '../../data/tables.ts';
import { startDesk } from './support.ts';

it("filters a tenant's chats by visitor, rating, failure, tool and cost", async () => {
  const { ada, north, visitorOf, turnpike, read } = await startDesk();
  await ada.say('Hi', { chatId: 'liked' });
  await ada.rate('up', { chatId: 'liked' });
  await ada.say('get_invoice {"order":1}', { chatId: 'broken' });
  const bob = await visitorOf('north', 'bob');
  await bob.say('get_order {"order":1}', { chatId: 'disliked' });
  await bob.rate('down', { chatId: 'disliked' });
  const namesake = await visitorOf('south', 'bob');
  await namesake.say('get_order {"order":1}\nget_invoice {"order":1}');
  await namesake.rate('down');

  const ids = async (query) => (await north.chats(query)).data.map(({ id }) => id).sort();
  expect(await ids({})).toEqual(['broken', 'disliked', 'liked']);
  expect(await ids({ visitor_id: 'bob' })).toEqual(['disliked']);
  expect(await ids({ rating: 'up' })).toEqual(['liked']);
  expect(await ids({ failed: true })).toEqual(['broken']);
  expect(await ids({ failed: false, tool: 'get_order' })).toEqual(['disliked']);
  expect(await ids({ min_cost_usd: (await read('liked')).cost_usd * 1.5 })).toEqual(['broken', 'disliked']);
  expect(await ids({ until: '2001-01-01T00:00:00Z' })).toEqual([]);
  expect((await north.chats({ rating: 'down' })).data).toMatchObject([{ id: 'disliked', rated_down: 1, rated_up: 0 }]);
  expect((await turnpike.host('GET', '/api/v1/tenants/north/chats?ratings=down')).status).toBe(422);
});

it('pages through the same chats as a plain filter would, across many batches', async () => {
  const { turnpike } = await startDesk();
  await turnpike.close();
  const chats = Array.from({ length: 4500 }, (_, at) => ({
    ...{ key: `${earliestId('chat', at)}x`, id: String(at), created_at: at, updated_at: at },
    ...{ tenant_id: `t${at % 3}`, visitor_id: `v${at % 700}`, failed: Number(at % 7 === 0), cost_usd: at % 100 },
    ...{ title: '', preview: '', tokens_used: 0, version: 0, memory: '{}', held_until: 0 },
  }));
  const isDown = (at) => at % 11 === 0;
  const callsIn = (at) => (at === 2000 ? 400 : at < 1500 && at % 5 === 0 ? 2 : 0);
  const shared = { body: '{}', created_at: 0 };
  const rows = {
    chats,
    ratings: chats
      .filter((_, at) => isDown(at))
      .map(({ key, tenant_id }) => ({ ...shared, chat_key: key, tenant_id, message_id: 'm', rating: 'down' })),
    audit: chats.flatMap(({ key, tenant_id, visitor_id, id }, at) =>
      Array.from({ length: callsIn(at) }, (_, index) => ({
        ...{ ...shared, tenant_id, visitor_id, chat_id: id, chat_key: key, call_id: `${id}.${index}` },
        ...{ tool: 'find', outcome: 'ok', updated_at: 0 },
      })),
    ),
  };
  const filters = [
    [{ tenant_id: 't1' }, (at) => at % 3 === 1],
    [{ visitor_id: 'v0' }, (at) => at % 700 === 0],
    [{ failed: true }, (at) => at % 7 === 0],
    [{ rating: 'down' }, isDown],
    [{ tool: 'find' }, callsIn],
    [{ min_cost_usd: 95 }, (at) => at % 100 >= 95],
    [{ min_cost_usd: 2 }, (at) => at % 100 >= 2],
    [{ since: new Date(700).toJSON(), until: new Date(2800).toJSON() }, (at) => at >= 700 && at < 2800],
  ];
  await withDatabase(turnpike.dataDir, async (db) => {
    for (const [table, all] of Object.entries(rows)) {
      for (let at = 0; at < all.length; at += 500)
        await db
          .insertInto(table)
          .values(all.slice(at, at + 500))
          .execute();
    }
    // The test's own connection to PostgreSQL reads a bigint as text.
    const numeric = db.withPlugin({
      transformQuery: ({ node }) => node,
      transformResult: async ({ result }) => ({
        rows: result.rows.map((row) => ({ ...row, created_at: 0, updated_at: 0 })),
      }),
    });
    for (const [index, [one, isOne]] of filters.entries()) {
      for (const [other, isOther] of filters.slice(index)) {
        if (one !== other && one.min_cost_usd && other.min_cost_usd) continue;
        const found = [];
        for (let cursor; cursor !== null; ) {
          const page = await listConversations(numeric, { ...one, ...other, limit: 400, cursor });
          found.push(...page.data.map(({ id }) => Number(id)));
          cursor = page.next_cursor;
        }
        const expected = [...chats.keys()].filter((at) => isOne(at) && isOther(at)).reverse();
        expect(found, JSON.stringify([one, other])).toEqual(expected);
      }
    }
  });
}, 60_000);
