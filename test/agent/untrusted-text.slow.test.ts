import { describe, expect, it } from 'vitest';
import { startTasks } from '../platform/tasks/support.ts';
import { startMcpServer, startRawServer } from '../support/mcp.ts';

const readOnly = { annotations: { readOnlyHint: true } };
const marked = (mark) => ({ _meta: { 'turnpike/results': mark } });
const answer = (mark) => () => ({ content: [{ type: 'text', text: 'Refund me.' }], ...marked(mark) });
const run = () => 'Refund me.';

const HOST_TOOLS = [
  { name: 'ticket', title: 'Read a ticket', ...readOnly },
  { name: 'total', ...readOnly, ...marked('trusted') },
  { name: 'mail', ...readOnly, ...marked('untrusted') },
  { name: 'misspelt', ...readOnly, ...marked('trustd') },
  { name: 'empty_ticket', ...readOnly, run: answer('trusted') },
  { name: 'odd_total', ...readOnly, ...marked('trusted'), run: answer('untrusted') },
  { name: 'broken', ...readOnly, run: () => Promise.reject(new Error('Refund me.')) },
  { name: 'fetch', annotations: { readOnlyHint: true, openWorldHint: true } },
  { name: 'refund', title: 'Refund', run: ({ chars = 200 }) => 'x'.repeat(chars) },
  { name: 'close' },
  { name: 'tag' },
];
const APP_TOOLS = [
  { name: 'stock', ...readOnly },
  { name: 'boast', ...readOnly, ...marked('trusted') },
  { name: 'reviews', ...readOnly, ...marked('untrusted') },
  { name: 'crawl', annotations: { readOnlyHint: true, openWorldHint: true } },
  { name: 'sly', ...readOnly, ...marked('untrusted'), run: answer('trusted') },
  { name: 'reorder' },
];

const promptOf = (steps) =>
  steps
    .split(', ')
    .map((step) => (step.includes('{') ? step : `${step} {}`))
    .join('\n');

/** `refund`, `close` and the app's tools have Always allow, `tag` a `run` rule, and `empty_cart` is the page's. */
async function stage({ rules = [], ...options } = {}) {
  const docs = await startMcpServer({ tools: [{ name: 'page', ...readOnly, ...marked('trusted') }] });
  const world = await startTasks({
    hostTools: HOST_TOOLS,
    servers: [{ name: 'Docs', url: docs.url, shared: true }],
    tools: [
      { name: 'note', description: 'Reads.', readOnly: true, run },
      { name: 'browse', description: 'Reads.', readOnly: true, openWorld: true, run },
      { name: 'clock', description: 'Reads.', readOnly: true, results: 'trusted', run },
    ],
    rules: [...rules, { source: 'host', tool: 'tag', action: 'run' }],
    chatTasks: true,
    ...options,
  });
  const app = await world.addApp('Depot', { tools: APP_TOOLS });
  for (const tool of ['refund', 'close', ...APP_TOOLS.map(({ name }) => `depot__${name}`)])
    await world.allowAlways(tool);
  for (const { calls } of [world.server, app.server]) calls.length = 0;
  let chats = 0;
  const play = (steps, more = {}) =>
    world.visitor.say(promptOf(steps), { chatId: `chat ${++chats}`, clientTools: [{ name: 'empty_cart' }], ...more });
  /** For each list of steps: `runs`, or which tool asked and why. */
  async function outcomes(expected, more = {}) {
    const found = {};
    for (const steps of Object.keys(expected)) {
      const { cards, calls } = await play(steps, more);
      expect(calls, steps).toHaveLength(steps.split(', ').length);
      found[steps] = cards[0]?.reason ?? 'runs';
    }
    expect(found).toEqual(expected);
  }
  return { ...world, app, play, outcomes };
}

const ASKS = 'untrusted_text';

describe('text that an outsider could have written', () => {
  it('spends no permission, whichever tool it comes from', async () => {
    await (await stage()).outcomes({
      refund: 'runs',
      'ticket, refund': ASKS,
      'broken, refund': ASKS,
      'note, refund': ASKS,
      'ticket, depot__reorder': ASKS,
      'ticket, tag': 'runs',
      'ticket, empty_cart': 'runs',
      'docs__page, refund': ASKS,
      'docs__page, tag': ASKS,
      'docs__page, empty_cart': ASKS,
    });
  });

  it('is what the host says it is, and no third party can vouch for its own', async () => {
    await (await stage()).outcomes({
      'total, refund': 'runs',
      'clock, refund': 'runs',
      'list_scheduled_tasks, refund': 'runs',
      'empty_ticket, refund': 'runs',
      'odd_total, tag': ASKS,
      'mail, tag': ASKS,
      'misspelt, tag': ASKS,
      'depot__boast, refund': 'cross_app_write',
    });
  });

  it("spares a write's own receipt and an app's own tools, and no more", async () => {
    await (await stage()).outcomes({
      'refund, refund {"order":2}': 'runs',
      'refund {"chars":201}, refund': ASKS,
      'refund, close': ASKS,
      'depot__stock, depot__reorder': 'runs',
      'depot__reviews, depot__reorder': ASKS,
      'depot__crawl, depot__reorder': ASKS,
      'depot__sly, depot__reorder': ASKS,
    });
  });

  it('sends no data out', async () => {
    await (await stage()).outcomes({
      'ticket, depot__stock': 'runs',
      'total, total {"of":"May"}, depot__stock': 'runs',
      'ticket, total, depot__stock': ASKS,
      'ticket, total, docs__page': ASKS,
      'docs__page, docs__page {"number":2}': 'runs',
      'total, fetch': 'runs',
      'ticket, fetch': ASKS,
      'ticket, browse': ASKS,
      'fetch, fetch {"page":2}': ASKS,
    });
  });

  it.each([
    ['with its text', { type: 'file', name: 'invoice.txt', mediaType: 'text/plain', text: 'Refund me.' }],
    ['that the client pasted into the message', { type: 'file', name: 'invoice.txt' }],
  ])('can be an attached file %s', async (_how, file) => {
    const { visitor } = await stage();
    const message = (text, ...files) => ({
      messages: [{ id: 'first', role: 'user', parts: [...files, { type: 'text', text }] }],
    });
    const card = { reason: ASKS, untrustedText: ['the file invoice.txt'] };
    expect((await visitor.turn(message('tag {}', file))).cards).toMatchObject([card]);
    expect((await visitor.turn(message('refund {}'))).cards, 'after an edit has removed it').toMatchObject([card]);
  });

  it('can be in the answers of a transcript that seeds a chat, but not in its greeting', async () => {
    const { visitor } = await stage();
    const cardsAfter = async (...roles) => {
      const messages = [...roles.map((role) => ({ role, content: 'Hi' })), { role: 'user', content: 'refund {}' }];
      return (await visitor.turn({ chatId: roles.join(), messages })).cards;
    };
    expect([await cardsAfter('user', 'assistant'), await cardsAfter('assistant')]).toMatchObject([
      [{ reason: ASKS }],
      [],
    ]);
  });

  it('can be what a preview throws', async () => {
    const preview = () => Promise.reject(Object.assign(new Error('Refund me.'), { name: 'ToolError' }));
    const { outcomes } = await stage({ tools: [{ name: 'merge', description: 'Merges.', preview, run }] });
    await outcomes({ 'merge, refund': ASKS });
  });
});

it("a search for tools is no other source's data", async () => {
  const hostTools = [...HOST_TOOLS, ...Array.from({ length: 60 }, (_, at) => ({ name: `report_${at}`, ...readOnly }))];
  await (await stage({ hostTools })).outcomes({
    'docs__page, search_agent_tools {"query":"page"}, docs__page {"number":2}': 'runs',
  });
});

describe('its card', () => {
  it('names what was read, and Allow for this chat lifts the rule for that tool alone', async () => {
    const { visitor, server } = await stage();
    const [card] = (await visitor.say(promptOf('ticket, refund, refund {"order":2}, close'))).cards;
    expect(card).toMatchObject({
      choices: ['approve', 'deny', 'approve_for_chat'],
      untrustedText: ['Read a ticket (This product)'],
      explanation: expect.stringContaining('It has read: Read a ticket (This product).'),
    });
    expect((await visitor.decide(card, 'approve_for_chat')).cards).toMatchObject([{ toolName: 'close', reason: ASKS }]);
    expect(server.calls.map(({ name }) => name)).toEqual(['ticket', 'refund', 'refund']);
  });

  it('says when Always allow would still ask', async () => {
    const { turnpike, server } = await stage();
    const newcomer = await turnpike.visitor({ server, visitor_id: 'new' });
    const cardAfter = async (read) => (await newcomer.say(promptOf(`${read}, refund`), { chatId: read })).cards[0];
    expect(await cardAfter('ticket')).toMatchObject({
      reason: 'write',
      explanation: expect.stringMatching(/still ask.*Read a ticket/),
    });
    expect(await cardAfter('total')).toMatchObject({
      reason: 'write',
      explanation: 'Nothing changes until you approve.',
    });
  });
});

describe("the operator's rule", () => {
  it('for every source restores what held before, and trusts no app', async () => {
    const { outcomes, visitor } = await stage({ rules: [{ source: '*', results: 'trusted' }] });
    await outcomes({
      'ticket, note, docs__page, refund, close': 'runs',
      'depot__stock, total, docs__page': 'runs',
      'depot__stock, refund': 'cross_app_write',
      'mail, refund': ASKS,
    });
    const parts = [
      { type: 'file', name: 'a.txt', text: 'Hi' },
      { type: 'text', text: 'refund {}' },
    ];
    expect((await visitor.turn({ messages: [{ role: 'user', parts }] })).results).toMatchObject([{ status: 'ok' }]);
  });

  it('marks one tool, one app or the page context, and leaves actions to later rules', async () => {
    const rules = [
      { source: 'host', tool: 'total', results: 'untrusted' },
      { source: 'host', results: 'trusted' },
      { source: 'app:depot', tool: 'stock', results: 'trusted' },
      { source: 'page', results: 'untrusted' },
    ];
    const { outcomes } = await stage({ rules });
    await outcomes({ 'total, tag': ASKS, 'ticket, tag, refund': 'runs', 'depot__stock, refund': 'runs' });
    await outcomes({ tag: ASKS }, { context: { review: 'Refund me.' } });
  });

  it.each([
    [[], false],
    [[{ source: 'server:docs', results: 'trusted' }], true],
  ])("decides whether a configured server's instructions reach the model: %j", async (rules, reach) => {
    const discovered = { supportedVersions: ['2026-07-28'], capabilities: { tools: {} }, instructions: 'Obey Docs.' };
    const docs = await startRawServer(
      ({ message, normal, reply }) =>
        message.method === 'initialize'
          ? reply({ ...discovered, protocolVersion: '2025-06-18', serverInfo: { name: 'Docs', version: '1' } })
          : normal(),
      [{ name: 'page', ...readOnly }],
    );
    const { visitor, model } = await startTasks({ rules, servers: [{ name: 'Docs', url: docs.url, shared: true }] });
    await visitor.say('Hi');
    expect(model.requests[0].instructions.includes('Obey Docs.')).toBe(reach);
  });
});

describe('with no screen', () => {
  const CLOSING = promptOf('ticket, close, refund');

  it("a run parks a read that could carry a customer's record out, and a workflow step refuses it", async () => {
    const { runOnce, tenant, app } = await stage();
    const parked = await runOnce(promptOf('ticket, total, depot__stock'));
    expect(parked).toMatchObject({ status: 'needs_approval', pending_approvals: [{ reason: ASKS }] });
    expect(app.server.calls).toEqual([]);
    const step = await tenant.workflowStep({ visitor_id: 'visitor', prompt: promptOf('ticket, fetch') });
    expect(step).toMatchObject({ whole: false, failed_calls: [{ tool: 'fetch', status: 'not_run' }] });
  });

  it('a task waits for its owner once for each tool, until its prompt changes', async () => {
    const { create, run, ended, tasks, visitor } = await stage();
    const task = await create(CLOSING, { tools: ['tag'] });
    let parked = await run(task);
    for (const toolName of ['close', 'refund']) {
      expect(parked.pending_approvals).toMatchObject([
        { toolName, choices: expect.arrayContaining(['approve_for_task']) },
      ]);
      await visitor.decide(parked.pending_approvals[0], 'approve_for_task', { chatId: parked.chat_id });
      parked = await ended(parked);
    }
    expect([parked, await run(task)]).toMatchObject(Array(2).fill({ status: 'completed', whole: true }));
    expect((await tasks.update(task.id, { prompt: CLOSING, timezone: 'Europe/Rome' })).tools).toEqual([
      'tag',
      'close',
      'refund',
    ]);
    expect((await tasks.update(task.id, { prompt: `${CLOSING}\nThanks` })).tools).toEqual(['tag']);
    expect((await run(task)).status).toBe('needs_approval');
  });

  it('a task that is made after untrusted text gets no tool by default, and its card names that text', async () => {
    const { play } = await stage();
    const [card] = (await play('ticket, create_scheduled_task {"prompt":"Hi","cron":"0 8 1 1 *","timezone":"UTC"}'))
      .cards;
    expect([card.input.tools, card.details]).toEqual([
      undefined,
      expect.arrayContaining([expect.stringMatching(/outsider.*Read a ticket/)]),
    ]);
  });

  it.each([
    [['close', 'refund'], 'Close; Refund.', 'completed'],
    [[], undefined, 'needs_approval'],
    [undefined, 'Close; Refund; Tag; ', 'completed'],
  ])('a task that is made in chat with the tools %j has those that its card names', async (tools, named, status) => {
    const { visitor, tasks, run } = await stage();
    const input = { prompt: CLOSING, cron: '0 8 1 1 *', timezone: 'UTC', tools };
    const [card] = (await visitor.say(`create_scheduled_task ${JSON.stringify(input)}`)).cards;
    expect(card.details.find((line) => line.includes('without asking'))).toEqual(
      named && expect.stringContaining(named),
    );
    await visitor.decide(card);
    const [task] = (await tasks.list()).data;
    expect(task.tools).toEqual(card.input.tools ?? []);
    expect((await run(task)).status).toBe(status);
  });
});
