import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { createClient, isWaiting, textOf, toolsOf } from '../../src/sdk/client/index.ts';
import { serve } from '../support/mcp.ts';
import { offline, startRelay } from '../support/relay.ts';
import { gate, startShop } from '../support/shop.ts';

async function connect(shopOptions = {}, chatOptions = {}, clientOptions = {}) {
  const shop = await startShop(shopOptions);
  const relay = await startRelay(shop.turnpike.url);
  const options = { origin: relay.url, token: shop.visitor.token, reconnectDelaysMs: [5, 5, 5], ...clientOptions };
  const client = createClient(options);
  onTestFinished(() => client.signOut());
  return { ...shop, relay, client, chat: client.chat(chatOptions) };
}

const texts = (chat) => chat.state.messages.map(textOf);
const calls = (chat) => chat.state.messages.flatMap(toolsOf);

/** A model whose answer stalls in the middle. */
function halting() {
  const { open, opened } = gate();
  async function* text() {
    yield 'One, ';
    await opened;
    yield 'two.';
  }
  return { respond: () => ({ text: text() }), goOn: open };
}

describe('a turn', () => {
  it('streams into the state, with the page context and a title', async () => {
    const { chat, model } = await connect({}, { context: async () => ({ page: 'orders' }) });
    const statuses = new Set();
    chat.subscribe(({ status }) => statuses.add(status));
    await chat.send('get_order {"order":7}');
    expect(texts(chat)).toEqual(['get_order {"order":7}', 'Done.']);
    expect(calls(chat)).toMatchObject([{ result: { status: 'ok', output: { order: 7 } } }]);
    expect([...statuses]).toEqual(['running', 'idle']);
    expect(chat.state.title).toContain('get_order');
    expect(model.requests[0].lastUserText).toContain('"page":"orders"');
  });

  it('is rejoined after a broken connection, with nothing lost or repeated', async () => {
    const { respond, goOn } = halting();
    const { chat, relay, model } = await connect({ respond });
    const sent = chat.send('Count');
    await expect.poll(() => texts(chat)[1]).toBe('One, ');
    relay.cut();
    goOn();
    await sent;
    expect(texts(chat)).toEqual(['Count', 'One, two.']);
    expect(model.requests).toHaveLength(1);
  });

  it('is rejoined and stopped by another client, and keeps its partial answer', async () => {
    const { chat, client, model } = await connect({ respond: halting().respond });
    void chat.send('Count');
    await expect.poll(() => texts(chat)[1]).toBe('One, ');
    chat.close();
    const reloaded = client.chat();
    void reloaded.open(chat.state.chatId);
    await expect.poll(() => [reloaded.state.status, texts(reloaded)[1]]).toEqual(['running', 'One, ']);
    await reloaded.stop();
    expect(reloaded.state).toMatchObject({ status: 'idle', messages: [{}, { status: 'stopped' }] });
    await expect.poll(() => model.requests.map(({ aborted }) => aborted)).toEqual([true]);
  });

  it('is stopped by a new message', async () => {
    const { respond } = halting();
    const { chat } = await connect({ respond: (_request, index) => (index === 0 ? respond() : 'Fine.') });
    void chat.send('Count');
    await expect.poll(() => texts(chat)[1]).toBe('One, ');
    await chat.send('Enough');
    expect(texts(chat)).toEqual(['Count', 'One, ', 'Enough', 'Fine.']);
  });

  it('is made again by retry', async () => {
    const { chat } = await connect({ respond: (_request, index) => `Answer ${index}` });
    await chat.send('Hi');
    await chat.retry();
    expect(texts(chat)).toEqual(['Hi', 'Answer 1']);
  });

  it('keeps a message that could not be sent, and sends it once on retry', async () => {
    const { chat, relay, model } = await connect();
    relay.intercept = offline;
    await chat.send('Hi');
    expect(chat.state).toMatchObject({ messages: [], unsent: 'Hi', error: { code: 'connection_lost' } });
    relay.intercept = undefined;
    await chat.retry();
    expect(texts(chat)).toEqual(['Hi', 'Hello.']);
    expect(model.requests).toHaveLength(1);
  });

  it.each(['', 'Bad Gateway', 'null'])("takes a proxy's 502 that calls %j JSON for a lost connection", async (body) => {
    const proxy = await serve(({ res }) => res.writeHead(502, { 'content-type': 'application/json' }).end(body));
    const config = createClient({ origin: proxy.url, token: 'token' }).config();
    await expect(config).rejects.toMatchObject({ code: 'connection_lost', status: 502 });
  });

  it('says how long to wait after a 429', async () => {
    const { chat } = await connect({ limits: { visitorRequestsPerMinute: 1 } });
    await chat.send('Hi');
    expect(chat.state.unsent).toBe('Hi');
    expect(chat.state.error).toMatchObject({ code: 'rate_limited', retryAfterSeconds: expect.any(Number) });
  });
});

describe('decisions', () => {
  it('touch only their own call, and the model goes on once', async () => {
    const { chat, server, model, client } = await connect();
    await chat.send([1, 2, 3].map((order) => `refund_order {"order":${order}}`).join('\n'));
    expect(chat.state.status).toBe('waiting');
    const [first, second, third] = calls(chat).map((call) => call.toolCallId);
    await chat.decide(third, 'approve');
    expect(calls(chat).map(isWaiting)).toEqual([true, true, false]);
    await Promise.all([chat.decide(first, 'deny'), chat.decide(second, 'always_allow')]);
    expect(calls(chat).map((call) => call.result.status)).toEqual(['denied', 'ok', 'ok']);
    expect([server.calls.length, model.requests.length, chat.state.status]).toEqual([2, 2, 'idle']);

    const [grant] = await client.grants.list();
    await client.grants.revoke(grant.id);
    expect(await client.grants.list()).toEqual([]);
  });

  it('leave the card open when they do not arrive', async () => {
    const { chat, relay } = await connect();
    await chat.send('refund_order {"order":1}');
    relay.intercept = offline;
    await chat.decide(calls(chat)[0].toolCallId, 'approve');
    expect(chat.state).toMatchObject({ status: 'waiting', error: { code: 'connection_lost' } });
  });
});

describe('a chat on a poor connection', () => {
  it('does not reopen a card whose approval arrived, though the reply was lost', async () => {
    const { chat, relay, server, visitor } = await connect();
    await chat.send('refund_order {"order":1}');
    const [card] = calls(chat);
    relay.intercept = (_incoming, response) => {
      relay.intercept = undefined;
      return visitor.decide(card, 'approve', { chatId: chat.state.chatId }).then(() => response.destroy());
    };
    const wasOpen = [];
    chat.subscribe(() => wasOpen.push(calls(chat).some(isWaiting)));
    await chat.decide(card.toolCallId, 'approve');
    expect(wasOpen).not.toContain(true);
    expect([chat.state.error, texts(chat).at(-1), server.calls.length]).toEqual([undefined, 'Done.', 1]);
  });

  it('sends a stop that was asked for offline, once the connection is back', async () => {
    const { chat, relay, model } = await connect(
      { respond: halting().respond },
      {},
      { reconnectDelaysMs: Array(2000).fill(10) },
    );
    const sent = chat.send('Count');
    await expect.poll(() => texts(chat)[1]).toBe('One, ');
    relay.intercept = offline;
    relay.cut();
    void chat.stop();
    await expect.poll(() => chat.state.stopPending).toBe(true);
    relay.intercept = undefined;
    await sent;
    expect(chat.state).toMatchObject({
      stopPending: undefined,
      error: undefined,
      messages: [{}, { status: 'stopped' }],
    });
    await expect.poll(() => model.requests[0].aborted).toBe(true);
  });
});

describe('a second client', () => {
  async function twoClients() {
    const connected = await connect();
    await connected.chat.send('Hi');
    const other = connected.client.chat();
    await other.open(connected.chat.state.chatId);
    await connected.chat.send('get_order {"order":1}');
    return { ...connected, other };
  }

  it.each([
    ['refresh', (other) => other.refresh()],
    ['retry', (other) => other.retry()],
    ['edit', (other) => other.edit(other.state.messages[0].id, 'Bye')],
  ])('shows what it had missed on %s, and replaces nothing', async (_name, act) => {
    const { chat, other, model } = await twoClients();
    await act(other);
    expect([texts(other), model.requests.length]).toEqual([texts(chat), 3]);
  });
});

it('edits a message, keeps its files and drops what followed', async () => {
  const { chat, client, model } = await connect();
  await chat.send('Read this', [await client.attach(new File(['Blue mugs'], 'stock.txt'))]);
  await chat.send('And more');
  await chat.edit(chat.state.messages[0].id, 'Count this');
  expect([chat.state.error, texts(chat)]).toEqual([undefined, ['Count this', 'Hello.']]);
  expect(model.requests.at(-1).lastUserText).toContain('Blue mugs');
});

it('searches the titles and messages of its own chats, whatever their case and accents', async () => {
  const { chat, client, turnpike } = await connect();
  await (await turnpike.visitor({ visitor_id: 'other' })).say('Crème for others');
  for (const messages of [['Stock', 'We are out of Crème brûlée, 100%'], ['Orders']]) {
    await chat.open();
    for (const text of messages) await chat.send(text);
  }
  const found = async (search) => (await client.histories.list({ search })).map(({ title, match }) => [title, match]);
  expect(await found(' CREME  stock')).toEqual([['Stock', 'We are out of Crème brûlée, 100%']]);
  expect(await found('hello')).toEqual([
    ['Orders', 'Hello.'],
    ['Stock', 'Hello.'],
  ]);
  expect([await found('creme orders'), await found('kind')]).toEqual([[], []]);
});

describe('frontend tools', () => {
  it('run in the page, and the model gets what they return or throw', async () => {
    const tools = [
      { name: 'look', readOnly: true, run: ({ at }) => ({ saw: at }) },
      { name: 'jam', run: () => Promise.reject(new Error('Stuck.')) },
    ];
    const { chat, model } = await connect({}, { tools });
    await chat.send('look {"at":"cart"}\njam {}');
    expect(calls(chat).map((call) => call.result.status)).toEqual(['ok', 'failed']);
    expect(model.requests[1].results).toEqual([expect.stringContaining('cart'), expect.stringContaining('Stuck.')]);
  });

  it('wait for their card', async () => {
    const run = vi.fn();
    const { chat } = await connect({}, { tools: [{ name: 'wipe', confirmation: true, run }] });
    await chat.send('wipe {}');
    expect(run).not.toHaveBeenCalled();
    await chat.decide(calls(chat)[0].toolCallId, 'approve');
    expect(run).toHaveBeenCalledOnce();
    expect(texts(chat).at(-1)).toBe('Done.');
  });
});

describe('tokens', () => {
  it('are renewed once, however many requests are refused', async () => {
    const getToken = vi.fn(() => visitor.token);
    const { client, visitor } = await connect({}, {}, { token: 'sveda_embed_stale', getToken });
    expect(await Promise.all([client.histories.list(), client.grants.list()])).toEqual([[], []]);
    expect(getToken).toHaveBeenCalledOnce();
  });

  it("of another visitor empty the chat and hide the first one's history", async () => {
    const { client, chat, turnpike } = await connect();
    await chat.send('Hi');
    const { chatId } = chat.state;
    await client.renew((await turnpike.visitor({ visitor_id: 'other' })).token);
    expect(chat.state.messages).toEqual([]);
    await expect(client.histories.read(chatId)).rejects.toMatchObject({ code: 'not_found' });
  });
});

it('lists, renames and deletes histories', async () => {
  const { client, chat } = await connect();
  await chat.send('Hi');
  await client.histories.rename(chat.state.chatId, 'Greeting');
  expect(await client.histories.list()).toMatchObject([{ title: 'Greeting' }]);
  await client.histories.delete(chat.state.chatId);
  expect(await client.histories.list()).toEqual([]);
});
