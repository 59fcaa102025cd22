import { request } from 'node:http';
import { expect, it } from 'vitest';
import { runSql } from '../support/database.ts';
import { startShop } from '../support/shop.ts';

it('a copy of a message that was held up, and given up by its sender, does not undo what came since', async () => {
  const { turnpike, visitor } = await startShop();
  const sql = (text) => runSql(turnpike.dataDir, text);
  const message = (id) => ({ chatId: 'chat', messages: [{ id, role: 'user', content: id }] });
  for (const id of ['one', 'two']) await visitor.turn(message(id));

  await sql(`update chats set holder = 'elsewhere', held_until = ${Date.now() + 60_000}`);
  const headers = { authorization: `Bearer ${visitor.token}`, 'content-type': 'application/json' };
  const stale = request(`${turnpike.url}/sveda/stream`, { method: 'POST', headers }).on('error', () => {});
  stale.end(JSON.stringify(message('one')));
  // It asks the holder to stop, so it is waiting for the chat.
  await expect.poll(() => sql('select id from signals')).toHaveLength(1);
  stale.destroy();
  await visitor.history();
  await sql('update chats set holder = null, held_until = 0');

  await visitor.turn({});
  expect((await visitor.history()).messages.map(({ content }) => content)).toEqual(['one', 'Hello.', 'two', 'Hello.']);
});
