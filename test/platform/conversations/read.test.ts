import { expect, it } from 'vitest';
import { ASK_REASONS } from '../../../src/protocol/approvals.ts';
import { startModel } from '../../support/model.ts';
import { gate, getOrder, obey } from '../../support/shop.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { browserAt } from '../console/support.ts';
import { PRICE, startDesk } from './support.ts';

const stepsIn = ({ timeline }) => timeline.filter(({ type }) => type === 'step');

it('gives each step its model, instructions, tokens, cost and time, and each call its outcome', async () => {
  const { ada, model, read } = await startDesk();
  const { cards } = await ada.say('get_order {"order":1}\nget_invoice {"order":1}\nrefund_order {"order":1}');
  await ada.decide(cards[0], 'deny');
  const chat = await read();
  expect(chat).toMatchObject({ id: 'chat', tenant_id: 'north', visitor_id: 'ada', failed: true, running: false });
  expect(chat.timeline).toMatchObject([
    { type: 'message', created_at: expect.any(String) },
    {
      type: 'step',
      calls: [
        { tool: 'get_order', outcome: 'ok', clearance: 'read_only', result: { order: 1, status: 'shipped' } },
        { tool: 'get_invoice', outcome: 'failed', error: expect.stringContaining('The ledger is closed.') },
        { outcome: 'denied', asked_because: 'write', explanation: ASK_REASONS.write, decision: 'deny' },
      ],
    },
    { type: 'step', text: 'Done.', status: 'complete' },
  ]);
  const steps = stepsIn(chat);
  for (const [index, step] of steps.entries()) {
    expect(step).toMatchObject({ model: model.setting.id, duration_ms: expect.any(Number) });
    expect(step.instructions).toBe(model.requests[index].body.messages[0].content);
    expect(step.prompt_tokens).toBeGreaterThan(0);
    expect(step.cost_usd).toBeCloseTo((step.prompt_tokens * PRICE.input + step.completion_tokens * PRICE.output) / 1e6);
  }
  expect(chat.cost_usd).toBeCloseTo(steps[0].cost_usd + steps[1].cost_usd, 9);
});

it('shows the instructions that each step had, and stores them only when they change', async () => {
  const { ada, north, read } = await startDesk();
  for (const instructions of ['Be terse.', 'Be terse.', 'Be kind.']) {
    await north.update({ instructions });
    await ada.say('Hi');
  }
  expect(stepsIn(await read()).map((step) => /Be (terse|kind)/.exec(step.instructions)[1])).toEqual([
    'terse',
    'terse',
    'kind',
  ]);
  let stored = '';
  for await (const record of north.exportVisitor('ada')) stored += JSON.stringify(record);
  expect(stored.match(/Be terse/g)).toHaveLength(1);
});

it("counts a title in its chat's cost, even one that comes after the answer", async () => {
  const late = gate();
  const titles = await startModel(() => late.opened);
  const { ada, read } = await startDesk({ titleModel: { ...titles.setting, price: { input: 0, output: 50_000 } } });
  await ada.say('Hi');
  const before = (await read()).cost_usd;
  late.open('Greetings');
  await expect.poll(async () => (await read()).cost_usd - before).toBeCloseTo(1, 9);
});

it('gives no cost for a chat in which a price was unknown', async () => {
  const { ada, model, turnpike, read } = await startDesk({ price: null });
  await ada.say('Hi');
  await turnpike.restart({ models: [{ ...model.setting, price: PRICE }] });
  await ada.say('Hi');
  const chat = await read();
  expect([chat.cost_usd, ...stepsIn(chat).map((step) => step.cost_usd)]).toEqual([null, null, expect.any(Number)]);
});

it('keeps notices and errors in their places, even after a retry', async () => {
  let isDown = false;
  const respond = (request) => (isDown ? { status: 401, body: { error: { message: 'No.' } } } : obey(request));
  const { ada, read } = await startDesk({ respond, limits: { pageContextBytes: 100 } });
  await ada.say('Hi', { context: { text: 'x'.repeat(200) } });
  expect((await read()).failed).toBe(false);
  const ask = () => ada.turn({ messages: [{ id: 'question', role: 'user', content: 'Again' }] });
  isDown = true;
  const { error } = await ask();
  isDown = false;
  await ask();
  expect(await read()).toMatchObject({
    failed: true,
    timeline: [
      { type: 'notice', code: 'page_context_dropped' },
      { type: 'message' },
      { type: 'step' },
      { type: 'message', text: 'Again' },
      { type: 'error', code: error.code, message: error.message },
      { type: 'step', text: 'Hello.' },
    ],
  });
});

it('gives the whole of a result that the model read only the start of', async () => {
  const whole = { rows: 'x'.repeat(20_000) };
  const { ada, north, read } = await startDesk({
    scripts: true,
    tools: [{ ...getOrder, name: 'get_all', run: () => whole }],
  });
  await ada.say('get_all {"order":1}');
  const [call] = stepsIn(await read())[0].calls;
  expect(call).toMatchObject({ cut_from: JSON.stringify(whole).length, whole_kept: true });
  expect(await north.chatResult('ada', 'chat', call.id)).toEqual(whole);
  await expect(north.chatResult('bob', 'chat', call.id)).rejects.toMatchObject({ status: 404 });
});

it('logs each read of a chat, and allows none once reading is turned off', async () => {
  const { ada, north, turnpike, read } = await startDesk();
  await ada.say('Hi', { chatId: '..' });
  await ada.say('Hi');
  const browser = browserAt(turnpike.url);
  await browser.send('POST', '/session', { host_key: HOST_KEY });
  const inConsole = () => browser.operator('GET', '/search/chat?tenant_id=north&visitor_id=ada&chat_id=..');
  await read();
  expect((await inConsole()).body.id).toBe('..');
  const reads = () => turnpike.logs.filter(({ msg }) => msg === 'a chat was read');
  expect(reads()).toMatchObject([
    { tenant: 'north', visitor: 'ada', chat: 'chat', by: 'host_key' },
    { chat: '..', by: 'console' },
  ]);

  await turnpike.restart({ readConversations: false });
  const refusal = { status: 403, message: expect.stringContaining('readConversations') };
  for (const ask of [read, north.chats, () => north.chatResult('ada', 'chat', 'call')]) {
    await expect(Promise.resolve(ask())).rejects.toMatchObject(refusal);
  }
  expect([(await inConsole()).status, (await browser.operator('GET', '/search/chats')).status]).toEqual([403, 403]);
  expect(reads()).toHaveLength(2);
  expect((await ada.history()).messages).toHaveLength(2);
});
