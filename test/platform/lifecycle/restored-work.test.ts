import { expect, it } from 'vitest';
import { markRestored } from '../../../src/infra/store/origin.ts';
import { withDatabase } from '../../data/tables.ts';
import { runSql } from '../../support/database.ts';
import { startTasks, stepByStep } from '../tasks/support.ts';

const REFUND = 'refund_order {"order":1}';

/** The scheduler notices the mark within a second, as it does a failover. */
async function restoreUnder({ dataDir, logs }) {
  const noticed = () => logs.filter(({ msg }) => msg.startsWith('the data was restored')).length;
  const before = noticed();
  await withDatabase(dataDir, markRestored);
  await expect.poll(noticed).toBe(before + 1);
}

it('a parked run says that its call may already have run, in the inbox and in its chat', async () => {
  const { turnpike, visitor, server, runOnce, reread } = await startTasks();
  await visitor.decide((await visitor.say(REFUND)).cards[0], 'always_allow');
  const run = await runOnce('get_order {"order":2}\nrefund_order {"order":2}');
  expect(run.pending_approvals).toMatchObject([{ reason: 'untrusted_text' }]);
  await restoreUnder(turnpike);
  expect((await reread(run)).pending_approvals).toMatchObject([{ reason: 'restored', choices: ['approve', 'deny'] }]);
  expect(JSON.stringify(await visitor.history(run.id))).toContain('may already have been done');
  await visitor.decide(run.pending_approvals[0], 'approve', { chatId: run.id });
  expect(server.calls.at(-1).headers['idempotency-key']).toBe(run.pending_approvals[0].toolCallId);
});

it('a write that was about to be sent has an unknown outcome', async () => {
  const { turnpike, visitor, server, tenant } = await startTasks();
  const [card] = (await visitor.say(REFUND)).cards;
  for (const asBeforeItsCard of [
    `update entries set body = replace(body, '"state":"waiting"', '"state":"new"')`,
    "update audit set outcome = 'new'",
    "update chats set holder = 'a turn'",
  ]) {
    await runSql(turnpike.dataDir, asBeforeItsCard);
  }
  await restoreUnder(turnpike);
  expect((await tenant.audit()).data).toMatchObject([{ outcome: 'unknown' }]);
  expect((await visitor.decide(card)).results).toMatchObject([{ status: 'unknown' }]);
  expect(server.calls).toEqual([]);
});

it('an answer that had failed in the backup asks before it writes on Retry, and a new message does not', async () => {
  const respond = (request) => (isDown ? { status: 401 } : stepByStep(request));
  let isDown = false;
  const { turnpike, visitor } = await startTasks({ respond });
  await visitor.decide((await visitor.say(REFUND, { chatId: 'granting' })).cards[0], 'always_allow', {
    chatId: 'granting',
  });
  const asked = { messages: [{ id: 'asked', role: 'user', content: REFUND }] };
  isDown = true;
  await visitor.turn(asked);
  isDown = false;
  await restoreUnder(turnpike);
  expect((await visitor.turn(asked)).cards).toMatchObject([{ reason: 'restored' }]);
  expect((await visitor.say(REFUND)).results.at(-1)).toMatchObject({ status: 'ok' });
});
