import { once } from 'node:events';
import { get } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { gate, startShop } from '../support/shop.ts';

const ROUTES = ['/sveda/chat-histories/chat', '/chat/ai-sdk/chat', '/chat/ag-ui/chat'];

/** Makes a chat of so many exchanges, the last of which ends in a card. */
async function startChat(exchanges, chars, options = {}) {
  const shop = await startShop(options);
  const earlier = Array.from({ length: 2 * exchanges - 2 }, (_, index) => ({
    id: `m${index}`,
    role: index % 2 ? 'assistant' : 'user',
    content: `${index} € "`.padEnd(chars, ' word'),
  }));
  await shop.visitor.turn({
    messages: [...earlier, { id: 'last', role: 'user', content: 'refund_order {"order":1}' }],
  });
  return { ...shop, earlier };
}

/** A reply of which nothing is read until the test says so. */
async function unread({ url }, { token }, path) {
  const request = get(url + path, { agent: false, headers: { authorization: `Bearer ${token}` } });
  const [response] = await once(
    request.on('error', () => {}),
    'response',
  );
  return response;
}

describe('a history', () => {
  it('that is read in pieces is whole and in order', async () => {
    const { visitor, earlier } = await startChat(601, 400);
    const { messages, conversationHistory } = await visitor.history();
    const spoken = (list) => list.slice(0, earlier.length).map(({ role, content }) => [role, content.trim()]);
    expect([messages.length, conversationHistory.length]).toEqual([1202, 1202]);
    expect(spoken(messages)).toEqual(spoken(earlier));
    expect(spoken(conversationHistory)).toEqual(spoken(earlier));
  });

  it.each(ROUTES)('comes from %s in pages, latest first, that add up to the whole', async (path) => {
    const { visitor } = await startChat(7, 20);
    const read = async (query) => (await visitor.request('GET', path + query)).body;
    const messagesOf = (body) => (body.history ?? body).messages;
    const whole = await read('');
    expect(whole).not.toHaveProperty('next_cursor');

    const pages = [await read('?limit=3')];
    while (pages[0].next_cursor) pages.unshift(await read(`?limit=3&cursor=${pages[0].next_cursor}`));
    expect(pages.map((page) => messagesOf(page).length)).toEqual([2, 6, 6]);
    expect(pages.flatMap(messagesOf)).toEqual(messagesOf(whole));
    expect(pages.flatMap(({ interrupts = [] }) => interrupts)).toEqual(whole.interrupts ?? []);
    expect(await read('?limit=7')).toEqual(whole);
    for (const query of ['?limit=0', '?cursor=x', '?cursor=99999999999']) {
      expect((await read(query)).code).toBe('invalid_request');
    }
  });

  // At 14 MB, each of these replies is more than socket buffers hold.
  it('is cut off, and not mixed, if the chat is edited while it is sent', async () => {
    const { turnpike, visitor } = await startChat(21, 180_000);
    const response = await unread(turnpike, visitor, ROUTES[0]);
    await visitor.turn({ messages: [{ id: 'm2', role: 'user', content: 'Never mind.' }] });
    await expect(text(response)).rejects.toThrow('aborted');
  });

  it('is dropped when its reader has stalled', async () => {
    const { turnpike, visitor } = await startChat(21, 180_000, { limits: { stalledReaderMs: 100 } });
    const response = await unread(turnpike, visitor, ROUTES[0]);
    const { socket } = response.on('error', () => {});
    // A client that does not read learns of the drop only by writing.
    while (!socket.destroyed) await sleep(500).then(() => socket.write('\r\n'));
    expect(response.complete).toBe(false);
  });
});

describe('a reader', () => {
  it('is kept while it is the server that is silent', async () => {
    const { visitor } = await startShop({ respond: () => sleep(100, 'Hello.'), limits: { stalledReaderMs: 10 } });
    expect((await visitor.request('POST', '/sveda/message', { prompt: 'Hi' })).body.explanation).toBe('Hello.');
  });

  it('who leaves frees the turns of all the requests that it had pipelined', async () => {
    const answer = gate();
    const { turnpike, visitor, model } = await startShop({
      respond: (_, index) => (index < 2 ? answer.opened : 'Hello.'),
      limits: { turnsPerVisitor: 2 },
    });
    const socket = connect(Number(new URL(turnpike.url).port), '127.0.0.1');
    for (const chatId of ['first', 'second']) {
      const body = JSON.stringify({ prompt: 'Hi', chatId });
      socket.write(
        `POST /sveda/stream HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${visitor.token}\r\n` +
          `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
      );
    }
    await expect.poll(() => model.requests).toHaveLength(2);
    socket.destroy();
    await expect.poll(() => model.requests.map(({ aborted }) => aborted)).toEqual([true, true]);
    const both = () =>
      Promise.all(['third', 'fourth'].map(async (chatId) => (await visitor.say('Hi', { chatId })).status));
    await expect.poll(both).toEqual([200, 200]);
  });
});
