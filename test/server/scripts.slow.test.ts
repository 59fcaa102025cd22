import { describe, expect, it } from 'vitest';
import { tasksOf } from '../platform/tasks/support.ts';
import { openAgent } from '../support/ag-ui.ts';
import { openChat } from '../support/ai-sdk.ts';
import { startModel } from '../support/model.ts';
import { gate, getOrder, obey, refundOrder, startShop } from '../support/shop.ts';
import { spawnTurnpike } from '../support/turnpike.ts';

const running = (code) => `run_script ${JSON.stringify({ code })}`;

/** Two cards, and once they are decided, a read, a second artifact and a third card. */
const TWO_ROUNDS = running(`show.table([await tools.get_order({ order: 1 })], { title: 'Orders' });
  const first = await Promise.allSettled([1, 2].map((order) => tools.refund_order({ order })));
  await tools.get_order({ order: 3 });
  show.file('notes.txt', 'Hi');
  await tools.refund_order({ order: 3 });
  return first.map(({ status }) => status)`);

/** Each format's real client in a page that has just loaded. `decide` resolves once the turn that follows has ended. */
const PAGES = {
  async Sveda({ visitor }) {
    const stored = (await visitor.request('GET', '/sveda/chat-histories/chat')).body.history;
    const parts = stored?.messages.flatMap((message) => (message.role === 'user' ? [] : message.parts)) ?? [];
    const ofType = (pattern) => parts.filter(({ type }) => pattern.test(type));
    const results = () => ofType(/^tool.result/);
    const cards = () =>
      parts.filter((part) => part.choices && !results().some(({ toolCallId }) => toolCallId === part.toolCallId));
    const turn = async (body) => void parts.push(...(await visitor.turn(body)).events);
    const decisionOn = ({ toolCallId }, approved) => ({ toolCallId, decision: approved ? 'approve' : 'deny' });
    return {
      say: (prompt) => turn({ prompt }),
      cards: () => cards().map(({ input }) => input),
      decide: (...approvals) => turn({ toolDecisions: cards().map((card, at) => decisionOn(card, approvals[at])) }),
      artifacts: () => ofType(/^artifact/),
      output: () => results().find(({ toolName }) => toolName === 'run_script').output,
      text: () => ofType(/^text/).reduce((all, { text, delta }) => all + (text ?? delta), ''),
    };
  },

  async 'the AI SDK'(shop) {
    const page = await openChat(shop);
    const cards = () => page.tools().filter(({ state }) => state === 'approval-requested');
    return {
      ...page,
      cards: () => cards().map(({ input }) => input),
      async decide(...approvals) {
        const { requests } = page;
        for (const [at, card] of cards().entries()) await page.decide(card, approvals[at] ? 'approve' : 'deny');
        await expect
          .poll(() => [page.requests, page.chat.status], { timeout: 10_000 })
          .toEqual([requests + 1, 'ready']);
      },
      artifacts: () => page.parts().flatMap(({ type, data }) => (type === 'data-artifact' ? data : [])),
      output: () => page.tools()[0].output,
    };
  },

  async 'AG-UI'(shop) {
    const page = await openAgent(shop);
    const { agent } = page;
    return {
      ...page,
      cards: () => agent.pendingInterrupts.map(({ metadata }) => metadata.input),
      decide: (...approvals) => page.decide(...approvals.map((approved) => ({ approved }))),
      artifacts: () =>
        agent.messages.flatMap(({ activityType, content }) => (activityType === 'artifact' ? content : [])),
      output: () => JSON.parse(agent.messages.find(({ toolCallId }) => toolCallId === page.calls()[0].id).content),
    };
  },
};

describe.each(Object.entries(PAGES))('a script in %s', (_format, open) => {
  it.each([
    ['in one page', false],
    ['with a reload at each wait', true],
  ])('asks round by round and shows its artifacts, %s', async (_name, reloads) => {
    const shop = await startShop({ scripts: true });
    let page = await open(shop);
    await page.say(TWO_ROUNDS);
    if (reloads) page = await open(shop);
    expect(page.cards()).toEqual([{ order: 1 }, { order: 2 }]);
    await page.decide(true, false);
    if (reloads) page = await open(shop);
    expect(page.cards()).toEqual([{ order: 3 }]);
    await page.decide(true);

    for (const shown of [page, await open(shop)]) {
      expect([shown.cards(), shown.text(), shown.output().result]).toEqual([[], 'Done.', ['fulfilled', 'rejected']]);
      expect(shown.artifacts()).toMatchObject([{ title: 'Orders' }, { title: 'notes.txt' }]);
    }
    const made = shop.server.calls.map(({ name, input }) => `${name} ${input.order}`);
    expect(made).toEqual(['get_order 1', 'refund_order 1', 'get_order 3', 'refund_order 3']);
  });

  it('is followed by another, which asks too', async () => {
    const script = (order) => ({
      name: 'run_script',
      input: { code: `await tools.refund_order({ order: ${order} })` },
    });
    const steps = [{ calls: [script(1), script(2)] }, { calls: [script(3)] }, 'Done.'];
    const page = await open(await startShop({ scripts: true, respond: (_request, index) => steps[index] }));
    await page.say('Refund them');
    for (const order of [1, 2, 3]) {
      expect(page.cards()).toEqual([{ order }]);
      await page.decide(true);
    }
    expect(page.text()).toBe('Done.');
  });

  it('is closed by a new message, with nothing sent', async () => {
    const shop = await startShop({ scripts: true, respond: (request, index) => (index ? 'Fine.' : obey(request)) });
    await (await open(shop)).say(TWO_ROUNDS);
    await shop.visitor.say('Never mind');
    const page = await open(shop);
    expect([page.cards(), page.text(), shop.server.calls.length]).toEqual([[], 'Fine.', 1]);
  });
});

it("a workflow step's script reads and shows, and cannot write", async () => {
  const { turnpike, server } = await startShop({
    scripts: true,
    rules: [{ source: 'host', tool: '*', action: 'run' }],
  });
  expect(await tasksOf(turnpike).tenant.workflowStep({ visitor_id: 'visitor', prompt: TWO_ROUNDS })).toMatchObject({
    text: 'Done.',
    whole: false,
    withheld: [{ tool: 'refund_order', reason: 'not_on_channel' }],
    artifacts: [{ kind: 'table' }, { kind: 'file' }],
  });
  expect(server.calls.map(({ name }) => name)).toEqual(['get_order', 'get_order']);
});

describe('large data', () => {
  it('crosses to a script and back unchanged, wherever it is split', async () => {
    const texts = ['', 'a'].map((start) => `${start}${'😀'.repeat(70_000)}"<\0\n`);
    const hostTools = [{ ...getOrder, run: ({ order }) => ({ text: texts[order] }) }];
    const { visitor } = await startShop({ scripts: true, hostTools });
    const turn = await visitor.say(
      running('for (const order of [0, 1]) show.file("a.txt", (await tools.get_order({ order })).text)'),
    );
    const read = async ({ id }) => (await visitor.request('GET', `/sveda/artifacts/${id}`)).body.text;
    expect(await Promise.all(turn.all('artifact').map(read))).toEqual(texts);
  });

  it.each([
    ['too long a text', 'return "x".repeat(300_000)', { dataBytes: 200_000 }],
    ['too many values', 'return ",".repeat(1_100_000)', {}],
  ])('is refused before the server parses it: %s', async (_name, code, limits) => {
    const { visitor } = await startShop({ scripts: true, limits: { scripts: limits } });
    expect((await visitor.say(running(code))).results[0].output.error).toContain('too much data at once');
  });
});

it('a script is read as JavaScript, line for line, and not by a parser that backtracks', async () => {
  const { visitor } = await startShop({ scripts: true });
  const code = `let a, b;\n\n\n${'a < (b = '.repeat(40)}1${')'.repeat(40)}; throw new Error('Here.')`;
  expect((await visitor.say(running(code))).results[0].output.error).toContain('Here. (line 4)');
});

it('a sandbox is given back however its script ends', async () => {
  const hostTools = [{ name: 'slow', annotations: { readOnlyHint: true }, run: () => gate().opened }, refundOrder];
  const { visitor, server } = await startShop({ scripts: true, hostTools, limits: { scripts: { sandboxes: 1 } } });
  const say = (code, chatId) => visitor.say(running(code), { chatId });
  const stop = (chatId) => visitor.stop(chatId);
  const holding = say('await tools.slow()', 'holding');
  await expect.poll(() => server.calls, { timeout: 10_000 }).toHaveLength(1);
  const waiting = await visitor.open({ prompt: running('return 1'), chatId: 'waiting' });
  await waiting.until('tool.call');
  await Promise.all([stop('waiting'), waiting.finished()]);
  await Promise.all([stop('holding'), holding]);
  for (const code of [
    'await tools.refund_order({ order: 1 })',
    'let = ;',
    'throw 1',
    'const again = () => again(); again()',
    'bridge.write(Array(4e9))',
  ]) {
    await say(code, code);
  }
  expect((await say('return 1', 'last')).results).toMatchObject([{ output: 1 }]);
});

it('the command runs a script, and nothing that the script prints reaches its log', async () => {
  const server = await spawnTurnpike((await startModel(obey)).env);
  const code = `for (const level of ['log', 'info', 'debug']) for (const text of ['', '{"msg":"forged"}']) globalThis.console[level](text);
    console.log('forged'); return 6 * 7`;
  const { results } = await (await server.visitor()).say(running(code));
  await server.kill('SIGTERM');
  expect(results).toMatchObject([{ output: { result: 42, logs: 'forged\n' } }]);
  expect(JSON.stringify(server.logs)).not.toContain('forged');
});
