import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { POSTGRES_URL } from '../support/database.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { gate, obey, refundOrder } from '../support/shop.ts';
import { spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const REFUND = 'refund_order {"order":7}';

async function serveShop({ respond = obey, run = refundOrder.run } = {}) {
  const [model, server] = await Promise.all([
    startModel(respond),
    startMcpServer({ tools: [{ ...refundOrder, run }] }),
  ]);
  const folder = temporaryFolder();
  const limits = { leaseMs: 1500 };
  writeFileSync(join(folder, 'turnpike.yaml'), JSON.stringify({ limits }));
  const first = await spawnTurnpike(model.env, folder);
  const visitor = await first.visitor({ server });
  /** This one is never killed, so it can run in the test's own process. */
  const startSecond = () => startTurnpike({ models: [model.setting], dataDir: first.dataDir, limits });
  const another = async () => (await startSecond()).withToken(visitor.token);
  return { model, server, first, visitor, startSecond, another };
}

describe('after the process is killed', { timeout: 90_000 }, () => {
  it('a waiting card still works, and its write runs exactly once', async () => {
    const { server, first, visitor, another } = await serveShop();
    const [card] = (await visitor.say(REFUND)).cards;
    await first.kill('SIGKILL');

    const again = await another();
    expect((await again.decide(card)).text).toBe('Done.');
    await again.decide(card);
    expect(server.calls).toHaveLength(1);
  });

  it('a chat that was being answered is failed, whether or not its visitor has gone on', async () => {
    const respond = ({ lastUserText }) => (lastUserText.includes('Hi') ? 'Hello.' : gate().opened);
    const { model, first, visitor, startSecond } = await serveShop({ respond });
    await visitor.say('Hi', { chatId: 'answered' });
    for (const chatId of ['left', 'continued']) visitor.say('Wait', { chatId }).catch(() => {});
    await expect.poll(() => model.requests).toHaveLength(3);
    await first.kill('SIGKILL');

    const second = await startSecond();
    expect((await second.withToken(visitor.token).say('Hi', { chatId: 'continued' })).text).toBe('Hello.');
    const failed = async () => (await second.host('GET', '/api/v1/tenants/default/chats?failed=true')).body.data;
    await expect.poll(async () => (await failed()).map(({ id }) => id).sort()).toEqual(['continued', 'left']);
  });

  it('a write in flight has an unknown outcome and is never sent again', async () => {
    const { model, server, first, visitor, another } = await serveShop({ run: () => gate().opened });
    const [card] = (await visitor.say(REFUND)).cards;
    await visitor.open({ toolDecisions: [{ toolCallId: card.toolCallId, decision: 'always_allow' }] });
    await expect.poll(() => server.calls).toHaveLength(1);
    await first.kill('SIGKILL');

    const again = await another();
    expect((await again.decide(card)).results[0].output).toMatchObject({ success: false, outcome: 'unknown' });
    expect(model.requests.at(-1).results).toEqual([expect.stringContaining('may have happened')]);
    expect((await again.say(REFUND)).cards).toMatchObject([{ reason: 'unknown_outcome' }]);
    expect(server.calls).toHaveLength(1);
  });

  it.each(['left alone', 'deleted'])('that write is unknown in the audit record of a chat that is %s', async (fate) => {
    const { server, first, visitor, startSecond } = await serveShop({ run: () => gate().opened });
    let current = first;
    const recorded = async (outcome) =>
      (await current.host('GET', `/api/v1/tenants/default/audit?outcome=${outcome}`)).body.data;
    const [{ toolCallId }] = (await visitor.say(REFUND)).cards;
    await visitor.open({ toolDecisions: [{ toolCallId, decision: 'approve' }] });
    await expect.poll(() => server.calls).toHaveLength(1);
    expect(await recorded('sent')).toHaveLength(1);
    await first.kill('SIGKILL');

    current = await startSecond();
    const remove = () => current.withToken(visitor.token).request('DELETE', '/sveda/chat-histories/chat');
    if (fate === 'deleted') await expect.poll(async () => (await remove()).status).toBe(200);
    await expect.poll(() => recorded('unknown')).toMatchObject([{ id: toolCallId, decision: 'approve' }]);
    expect(await recorded('sent')).toEqual([]);
  });

  it('an answer that was being made again, and had no word yet, is the old one', async () => {
    const { first, visitor, model, another } = await serveShop({
      respond: (_request, index) => (index === 1 ? gate().opened : 'Old.'),
    });
    const asked = { messages: [{ id: 'asked', role: 'user', content: 'Total?' }] };
    await visitor.turn(asked);
    visitor.turn(asked).catch(() => {});
    await expect.poll(() => model.requests).toHaveLength(2);
    await first.kill('SIGKILL');

    const again = await another();
    const shown = async () => (await again.history()).messages.map(({ content }) => content);
    await expect.poll(shown).toEqual(['Total?', 'Old.']);
    await again.say('Well?');
    expect(await shown()).toEqual(['Total?', 'Old.', 'Well?', 'Old.']);
  });

  it('the message is kept, the partial answer is marked, and the chat goes on', async () => {
    async function* stalls() {
      yield 'Your total is';
      await gate().opened;
    }
    const { first, visitor, another } = await serveShop({
      respond: (_request, index) => (index ? 'Again.' : { text: stalls() }),
    });
    await visitor.open({ prompt: 'Total?' });
    await expect.poll(async () => (await visitor.history()).messages).toHaveLength(2);
    await first.kill('SIGKILL');

    const again = await another();
    await expect
      .poll(async () => (await again.history()).messages)
      .toMatchObject([{ content: 'Total?' }, { content: 'Your total is', status: 'interrupted' }]);
    expect((await again.say('Well?')).text).toBe('Again.');
  });
});

describe.runIf(POSTGRES_URL)('two processes on one PostgreSQL database', { timeout: 90_000 }, () => {
  it('run a write once when both are sent its approval', async () => {
    const { server, visitor, another } = await serveShop();
    const elsewhere = await another();
    for (let round = 1; round <= 5; round++) {
      const [card] = (await visitor.say(REFUND)).cards;
      const turns = await Promise.all([visitor.decide(card), elsewhere.decide(card)]);
      expect(turns.map((turn) => turn.results[0].status)).toEqual(['ok', 'ok']);
      expect(server.calls).toHaveLength(round);
    }
  });

  it('let a frozen process send nothing once its chat has been taken over', async () => {
    const thinking = gate();
    const { model, server, first, visitor, another } = await serveShop({
      respond: async (request, index) => {
        if (index === 2) await thinking.opened;
        return index === 3 ? 'Hello.' : obey(request);
      },
    });
    const elsewhere = await another();
    await visitor.decide((await visitor.say(REFUND)).cards[0], 'always_allow');
    const stream = await visitor.open({ prompt: REFUND });
    await expect.poll(() => model.requests).toHaveLength(3);
    void first.kill('SIGSTOP');
    expect((await elsewhere.say('Never mind')).text).toBe('Hello.');
    thinking.open();
    void first.kill('SIGCONT');

    expect((await stream.finished()).error.code).toBe('chat_busy');
    expect(server.calls).toHaveLength(1);
    expect((await elsewhere.history()).messages.at(-1).content).toBe('Hello.');
  });
});
