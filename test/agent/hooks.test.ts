import { describe, expect, it } from 'vitest';
import { createTurnpike } from '../../src/index.ts';
import { samplesIn } from '../support/manual.ts';
import { startModel } from '../support/model.ts';
import { gate, getOrder, refundOrder, startShop } from '../support/shop.ts';

/** The hooks of the manual's two examples, as they are printed. */
const [masking, refunds] = samplesIn('js')
  .filter(({ page }) => page === 'docs/hooks.md')
  .map(({ code }) => code.replace(/^import .*/, '').replace('const turnpike = await createTurnpike', 'return '))
  .map((code) => new Function(code.replace('await turnpike.listen();', ''))().hooks);

const FAILURES = {
  throws() {
    throw new Error('a secret cause');
  },
  hangs: () => new Promise(() => {}),
  'returns the wrong thing': () => true,
};
const limits = { hookTimeoutMs: 30 };
const script = (code) => `run_script ${JSON.stringify({ code })}`;

describe('masking', () => {
  const customer = { ...getOrder, run: () => ({ padding: 'x'.repeat(20_000), email: 'ann@example.com' }) };

  it('keeps an address from every model, and leaves the message as the visitor wrote it', async () => {
    const titles = await startModel(() => 'A title');
    const { visitor, model } = await startShop({ hooks: masking, titleModel: titles.setting });
    await visitor.say('Write to bob@example.com');
    await expect.poll(() => titles.requests).toHaveLength(1);
    for (const { lastUserText } of [...model.requests, ...titles.requests]) {
      expect(lastUserText).toContain('Write to [email]');
    }
    expect(JSON.stringify(await visitor.history())).toContain('bob@example.com');
  });

  it('keeps an address from the model that writes a summary', async () => {
    const model = await startModel(() => 'Noted.');
    const { visitor } = await startShop({ hooks: masking, models: [{ ...model.setting, contextTokens: 2000 }] });
    const notices = [];
    for (let n = 0; n < 4; n++) notices.push(...(await visitor.say(`bob@example.com ${'word '.repeat(400)}`)).notices);
    expect(notices.map(({ code }) => code)).toContain('history_compacted');
    expect(JSON.stringify(model.requests)).not.toContain('bob@');
  });

  it('sees a whole result before it is stored, so that no script gets round it', async () => {
    const hooks = { afterTool: masking.afterTool };
    const { visitor } = await startShop({ hooks, hostTools: [customer], scripts: true });
    const [{ toolCallId }] = (await visitor.say('get_order {"order":1}')).results;
    const code = `return [(await load("${toolCallId}")).email, (await tools.get_order({order: 2})).email]`;
    expect((await visitor.say(script(code))).results.at(-1).output).toEqual(['[email]', '[email]']);
  });

  it("covers errors and the results of a page's tools", async () => {
    const failing = { ...getOrder, run: () => Promise.reject(new Error('No order for ann@example.com')) };
    const { visitor, model } = await startShop({ hooks: { afterTool: masking.afterTool }, hostTools: [failing] });
    const clientTools = [{ name: 'read_page', readOnly: true }];
    const { calls } = await visitor.say('get_order {"order":1}\nread_page {}', { clientTools });
    const part = { type: 'tool-result', toolCallId: calls[1].toolCallId, output: { to: 'ann@example.com' } };
    await visitor.turn({ clientTools, prompt: '', messages: [{ role: 'assistant', content: '', parts: [part] }] });
    expect(model.requests.at(-1).results).toEqual([
      expect.stringContaining('[email]'),
      expect.stringContaining('[email]'),
    ]);
    expect(JSON.stringify(await visitor.history())).not.toContain('ann@');
  });
});

describe('beforeTool', () => {
  const rules = [{ source: 'host', action: 'run' }];

  it('refuses a call, or makes it ask whatever is granted', async () => {
    const { visitor, server } = await startShop({ hooks: refunds, rules });
    const turn = await visitor.say(
      [2000, 200, 20].map((amount) => `refund_order {"order":1,"amount":${amount}}`).join('\n'),
    );
    expect(turn.results.map(({ status }) => status)).toEqual(['not_run', 'ok']);
    expect(turn.results[0].output.error).toContain('Only an owner can refund');
    expect(turn.cards).toMatchObject([
      { reason: 'hook', choices: ['approve', 'deny'], details: ['This refund is over $100.'] },
    ]);
    expect((await visitor.decide(turn.cards[0])).results).toMatchObject([{ status: 'ok' }]);
    expect(server.calls).toHaveLength(2);
  });

  it("sees a script's calls", async () => {
    const { visitor, server } = await startShop({ hooks: refunds, rules, scripts: true });
    const { results } = await visitor.say(script('await tools.refund_order({order: 1, amount: 2000})'));
    expect(results.map(({ status }) => status)).toEqual(['not_run', 'failed']);
    expect(server.calls).toEqual([]);
  });

  it('can neither skip a card nor change the arguments', async () => {
    const { visitor } = await startShop({
      hooks: { beforeTool: ({ input }) => void Object.assign(input, { order: 2 }) },
    });
    expect((await visitor.say('refund_order {"order":1}')).cards).toMatchObject([{ input: { order: 1 } }]);
  });

  it('is asked again when a card is approved', async () => {
    let verdict;
    const { visitor, server } = await startShop({ hooks: { beforeTool: () => verdict } });
    const [card] = (await visitor.say('refund_order {"order":1}')).cards;
    verdict = { refuse: 'The books are closed.' };
    expect((await visitor.decide(card)).results).toMatchObject([{ status: 'not_run' }]);
    expect(server.calls).toEqual([]);
  });

  it('refuses a call that it asks about where nobody can answer', async () => {
    const beforeTool = (_call, { channel }) => ({ ask: `Asked in a ${channel}.` });
    const { turnpike, server, model } = await startShop({ hooks: { beforeTool } });
    const step = { visitor_id: 'visitor', prompt: 'get_order {"order":1}' };
    await turnpike.host('POST', '/api/v1/tenants/default/workflow-steps', step);
    expect(model.requests.at(-1).results).toEqual([expect.stringContaining('Asked in a workflow.')]);
    expect(server.calls).toEqual([]);
  });

  it('sends no approved write if writes were paused while it ran', async () => {
    let whileItRuns = () => {};
    const { visitor, server, turnpike } = await startShop({
      hooks: { beforeTool: async () => void (await whileItRuns()) },
    });
    const [card] = (await visitor.say('refund_order {"order":1}')).cards;
    whileItRuns = () => turnpike.host('PATCH', '/api/v1/deployment', { writes_paused: true });
    expect((await visitor.decide(card)).results).toMatchObject([{ status: 'not_run' }]);
    expect(server.calls).toEqual([]);
  });

  it('does not hold up a stop', async () => {
    const asked = gate();
    const beforeTool = () => new Promise(() => asked.open());
    const { visitor } = await startShop({ hooks: { beforeTool }, limits: { hookTimeoutMs: 3_600_000 } });
    const turn = visitor.say('get_order {"order":1}');
    await asked.opened;
    await visitor.stop();
    expect((await turn).end.stopped).toBe(true);
  });
});

describe.each(Object.entries(FAILURES))('a hook that %s', (_how, hook) => {
  it('keeps the chat from the model', async () => {
    const { visitor, model, turnpike } = await startShop({ hooks: { beforeModel: hook }, limits });
    const turn = await visitor.say('Hello');
    expect(turn.error.code).toBe('hook_failed');
    expect(turn.raw).not.toContain('secret');
    expect(model.requests).toEqual([]);
    expect(turnpike.logs).toContainEqual(expect.objectContaining({ msg: 'a hook failed', hook: 'beforeModel' }));
  });

  it('keeps a call from being sent', async () => {
    const { visitor, server } = await startShop({ hooks: { beforeTool: hook }, limits });
    expect((await visitor.say('get_order {"order":1}')).results).toMatchObject([{ status: 'not_run' }]);
    expect(server.calls).toEqual([]);
  });

  it('withholds a result, and still reports a write as done', async () => {
    const hostTools = [getOrder, { ...refundOrder, run: () => 'shipped back' }];
    const { visitor } = await startShop({ hooks: { afterTool: hook }, hostTools, limits });
    const read = await visitor.say('get_order {"order":1}\nrefund_order {"order":1}');
    const written = await visitor.decide(read.cards[0]);
    expect([...read.results, ...written.results].map(({ status }) => status)).toEqual(['failed', 'ok']);
    expect(JSON.stringify(await visitor.history())).not.toContain('shipped');
  });
});

it('tells afterTurn of each turn, and waits for it at a shutdown', async () => {
  const told = [];
  async function afterTurn(turn, { visitor, chatId }) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    told.push({ turn, visitor, chatId });
  }
  const { visitor, turnpike } = await startShop({ hooks: { afterTurn } });
  await visitor.say('get_order {"order":1}');
  await turnpike.close();
  const turn = { text: 'Done.', finishReason: 'stop', calls: [{ toolName: 'get_order', status: 'ok' }] };
  expect(told).toMatchObject([{ turn, visitor: { tenantId: 'default', id: 'visitor' }, chatId: 'chat' }]);
});

it('refuses a misspelt hook at the start', async () => {
  const options = { env: {}, models: ['openai/any'], hooks: { beforeTools() {} } };
  await expect(createTurnpike(options)).rejects.toThrow(/beforeTools/);
});
