import { Readable } from 'node:stream';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { findChat } from '../../src/agent/chats/histories.ts';
import { openHistory } from '../../src/agent/chats/open-history.ts';
import { readWholeValue } from '../../src/agent/chats/whole-values.ts';
import { resolveSettings } from '../../src/server/config/load.ts';
import { createRuntime } from '../../src/server/runtime.ts';
import { ByteBudget } from '../../src/util/byte-budget.ts';
import { databaseFor } from '../support/database.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { gate, getOrder, refundOrder, startShop } from '../support/shop.ts';
import { HOST_KEY, temporaryFolder } from '../support/turnpike.ts';

const archive = (description, preview) => ({ name: 'archive', description, preview, run: () => 'archived' });
const storedCalls = async (visitor) =>
  (await visitor.history()).messages.flatMap(({ parts }) => parts).filter(({ type }) => type === 'tool-call');

describe("a card's details", () => {
  it('are stored even if the chat was saved while they were being written', async () => {
    const details = gate();
    const { visitor } = await startShop({
      tools: [archive('Archives.', () => details.opened)],
      limits: { leaseMs: 900 },
    });
    const turn = visitor.say('archive {}');
    // Only the heartbeat can have stored the call.
    await expect.poll(() => storedCalls(visitor)).toHaveLength(1);
    details.open(['It archives 3 orders.']);
    await turn;
    expect(await storedCalls(visitor)).toMatchObject([{ reason: 'write', details: ['It archives 3 orders.'] }]);
  });

  it("are those of the changed tool on that tool's new card", async () => {
    const { visitor, turnpike } = await startShop({ tools: [archive('Archives.', () => ['It can be undone.'])] });
    const [card] = (await visitor.say('archive {}')).cards;
    await turnpike.restart({ tools: [archive('Deletes.', () => ['It cannot be undone.'])] });
    const renewed = [{ reason: 'tool_changed', details: ['It cannot be undone.'] }];
    expect((await visitor.decide(card)).cards).toMatchObject(renewed);
    expect(await storedCalls(visitor)).toMatchObject(renewed);
  });
});

describe('a call that no model asked for', () => {
  async function start(tools) {
    const [model, server] = await Promise.all([startModel(() => 'Hello.'), startMcpServer({ tools })]);
    const dataDir = temporaryFolder();
    const options = { ...(await databaseFor(dataDir)), dataDir, hostApiKey: HOST_KEY, models: [model.setting] };
    const runtime = await createRuntime(resolveSettings(options, {}), { env: {}, log: pino({ level: 'silent' }) });
    onTestFinished(() => runtime.drain().then(runtime.close));
    const hostServer = { url: server.url, token: 'mcp-token' };
    const visitor = { tenantId: 'north', id: 'ann', role: 'owner', epoch: 0, capabilities: {}, hostServer };
    async function turn(request) {
      const live = await runtime.turns.start(visitor, { chatId: 'chat', channel: 'chat', ...request });
      await live.finished;
      return live.events.filter(({ type }) => type.startsWith('tool.'));
    }
    async function history() {
      const { messages } = await openHistory(runtime.store.db, visitor, 'chat', new ByteBudget(0).claim('ann'));
      return { messages: await Readable.from(messages((all) => all)).toArray() };
    }
    async function wholeValueOf(id) {
      const { key } = await findChat(runtime.store.db, visitor, 'chat');
      return JSON.parse(await readWholeValue(runtime.store.db, key, id));
    }
    return { model, server, turn, wholeValueOf, history };
  }

  it('is checked, asks, is sent once and is stored, like any other', async () => {
    const { model, server, turn, history } = await start([refundOrder]);
    const refund = (order) => ({ name: 'refund_order', input: { order } });
    const [card, , refused] = await turn({ calls: [refund(7), refund('seven')] });
    expect([card, refused]).toMatchObject([{ reason: 'write' }, { status: 'not_run' }]);
    expect(server.calls).toEqual([]);
    await expect(turn({ calls: [refund(8)] })).rejects.toMatchObject({ code: 'chat_busy' });

    const decisions = new Map([[card.toolCallId, 'approve']]);
    expect(await turn({ decisions })).toMatchObject([{ status: 'ok', output: { refunded: 7 } }]);
    await turn({ decisions });
    expect(server.calls).toHaveLength(1);
    expect((await history()).messages).toMatchObject([{ status: 'complete', parts: { length: 4 } }]);
    expect(model.requests).toEqual([]);
  });

  it('is stored whole, and the model is told nothing of it', async () => {
    const whole = { text: 'x'.repeat(20_000) };
    const { model, turn, wholeValueOf } = await start([{ ...getOrder, run: () => whole }]);
    const calls = [{ name: 'get_order', input: { order: 7 } }];
    const [, result] = await turn({ calls });
    expect(result.output).toContain('The result was cut');
    expect(await wholeValueOf(result.toolCallId)).toEqual(whole);
    await turn({ message: { text: 'Hi' } });
    expect(model.requests).toMatchObject([{ allResults: [] }]);
  });
});
