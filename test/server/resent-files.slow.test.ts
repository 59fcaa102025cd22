import { Readable } from 'node:stream';
import { HttpAgent } from '@ag-ui/client';
import { Chat } from '@ai-sdk/react';
import { DefaultChatTransport } from 'ai';
import { request } from 'undici';
import { describe, expect, it } from 'vitest';
import { sample } from '../files/support.ts';
import { startShop } from '../support/shop.ts';

const KB = 1024;

/** A picture of exactly `bytes`, which differs with `fill`. */
const photo = (bytes, fill = 0) =>
  Buffer.concat([sample('red.png'), Buffer.alloc(bytes, fill)], bytes).toString('base64');
const filePart = (data) => ({ type: 'file', mediaType: 'image/png', url: `data:image/png;base64,${data}` });
const textPart = (text) => ({ type: 'text', text });

/** Each gives a function that sends a message with photos from one page, which keeps the transcript. */
const CLIENTS = {
  useChat(url, headers) {
    const chat = new Chat({ id: 'chat', transport: new DefaultChatTransport({ api: `${url}/chat/ai-sdk`, headers }) });
    return async (text, ...photos) => {
      await chat.sendMessage({ text, files: photos.map(filePart) });
      if (chat.error) throw chat.error;
    };
  },
  'AG-UI'(url, headers) {
    const agent = new HttpAgent({ url: `${url}/chat/ag-ui`, threadId: 'chat', headers });
    return async (text, ...photos) => {
      const images = photos.map((value) => ({ type: 'image', source: { type: 'data', value, mimeType: 'image/png' } }));
      agent.addMessage({ id: crypto.randomUUID(), role: 'user', content: [textPart(text), ...images] });
      await agent.runAgent();
    };
  },
};

describe.each(Object.entries(CLIENTS))('the files that %s sends again', (_name, connect) => {
  async function start(limits) {
    const { turnpike, visitor, model } = await startShop({ limits });
    const say = connect(turnpike.url, { authorization: `Bearer ${visitor.token}` });
    return { say, model, seen: () => model.requests.at(-1) };
  }

  it('do not stop a chat with three photos of 2.4 MB', async () => {
    const { say, seen } = await start();
    const photos = [1, 2, 3].map((fill) => photo(2_400_000, fill));
    for (const data of photos) await say('Look', data);
    await say('Which is best?');
    expect(seen().lastUserText).toContain('Which is best?');
    expect(seen().images.map(({ data }) => photos.indexOf(data))).toEqual([0, 1, 2]);
  });

  it("count for little in a minute's bytes, and new ones may be larger than a body", async () => {
    const { say, model, seen } = await start({ bodyBytes: 20 * KB, bodyBytesPerMinute: { visitor: 800 * KB } });
    await say('Look', photo(75 * KB, 1), photo(75 * KB, 2));
    expect(seen().images).toHaveLength(2);
    for (let turn = 0; turn < 6; turn++) await say('And?');
    expect(model.requests).toHaveLength(7);
  });
});

describe('a transcript that is parsed as it arrives', () => {
  const user = (...parts) => ({ parts, role: 'user' });
  const body = (messages, more = {}) => JSON.stringify({ id: 'chat', messages, ...more });

  async function start() {
    const limits = { bodyBytes: 20 * KB, files: { bytes: 90 * KB }, bodyBytesPerMinute: { visitor: 500 * KB } };
    const { turnpike, visitor, model } = await startShop({ limits });
    async function post(content) {
      const headers = { authorization: `Bearer ${visitor.token}`, 'content-type': 'application/json' };
      const reply = await request(`${turnpike.url}/chat/ai-sdk`, { method: 'POST', headers, body: content });
      return [reply.statusCode, await reply.body.text()];
    }
    return { post, model };
  }

  it.each([
    ['long text', body([user(textPart('a'.repeat(21 * KB)))]), 413, 'without its files'],
    [
      'a long url that is no file',
      body([user(textPart('Hi'))], { url: 'a'.repeat(21 * KB) }),
      413,
      'without its files',
    ],
    ['new files over their limit', body([user(...[1, 2].map(() => filePart(photo(60 * KB))))]), 413, 'send fewer'],
    ['deep nesting', '['.repeat(100), 422, 'levels deep'],
    ['broken JSON', '{"id":"chat",]', 400, 'not JSON'],
    ['JSON that stops early', '{"id":"chat"', 400, 'not JSON'],
    ['more after the JSON', `${body([user(textPart('Hi'))])}{}`, 400, 'not JSON'],
  ])('is refused for %s', async (_what, content, status, words) => {
    const { post, model } = await start();
    expect(await post(Readable.from([Buffer.from(content)]))).toEqual([status, expect.stringContaining(words)]);
    expect(model.requests).toEqual([]);
  });

  it('is refused at once if no minute would have room for it', async () => {
    const { post } = await start();
    expect(await post(' '.repeat(2001 * KB))).toEqual([413, expect.stringContaining('Load the chat again')]);
  });

  it('is read alike wherever it is split, and keeps the files of a message that only instructions follow', async () => {
    const { post, model } = await start();
    const text = `Grüße 😀 \\"${'['.repeat(70)}`;
    const data = photo(200);
    const bytes = Buffer.from(body([user(textPart(text), filePart(data)), { role: 'system', parts: [] }]));
    expect((await post(Readable.from([...bytes].map((byte) => Buffer.of(byte)))))[0]).toBe(200);
    expect(model.requests[0]).toMatchObject({ lastUserText: expect.stringContaining(text), images: [{ data }] });
  });
});
