import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, it } from 'vitest';
import { gate, obey, startShop } from '../support/shop.ts';

const nested = (depth) => `{"prompt":"Hi","context":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
const lookup = { name: 'get_order', input: { order: 7 } };

describe('a request', () => {
  it('that cannot be read gets a clear error', async () => {
    const { visitor } = await startShop();
    const post = async (body, headers?) => {
      const reply = await visitor.request('POST', '/sveda/message', body, headers);
      return `${reply.status} ${reply.body.code}: ${reply.body.message}`;
    };
    expect(await post('{"prompt":')).toMatch(/^400 malformed_json/);
    expect(await post('prompt=Hi', { 'content-type': 'text/plain' })).toMatch(/^415 .*application\/json/);
    expect(await post({ messages: [{ role: 'robot' }] })).toMatch(/^422 .*messages\[0\]\.role/);
    expect(await post({ chatId: 'a\0b' })).toMatch(/^422 .*chatId/);
    expect(await post('"Hi"')).toMatch(/^422/);
    expect((await visitor.request('GET', '/sveda/chat-histories/%E0%A4')).status).toBe(400);
    expect(await visitor.request('GET', '/sveda/admin')).toMatchObject({
      status: 404,
      body: { ok: false, error: 'not_found' },
    });
  });

  it('is read with a byte-order mark, nulls and unknown fields', async () => {
    const { visitor } = await startShop();
    const body = {
      prompt: 'Hi',
      chatId: null,
      messages: null,
      model: null,
      options: [],
      clientTools: null,
      provider: 'x',
    };
    const reply = await visitor.request('POST', '/sveda/message', `\ufeff${JSON.stringify(body)}\r\n`);
    expect(reply.body.explanation).toBe('Hello.');
  });

  it('without a body may have any content type', async () => {
    const { turnpike, visitor } = await startShop();
    const form = { 'content-type': 'application/x-www-form-urlencoded' };
    await visitor.turn({ messages: [{ role: 'user', content: [{ type: 'text', text: 'Hi' }], parts: [] }] });
    expect((await visitor.request('POST', '/sveda/stream/chat/stop', '', form)).status).toBe(200);
    expect((await turnpike.host('POST', '/sveda/embed/token', '', form)).status).toBe(200);
  });

  it('is refused just past the limits of size and nesting', async () => {
    const { visitor } = await startShop({ limits: { bodyBytes: 300_000, clientTools: 2 } });
    const status = async (body) => (await visitor.request('POST', '/sveda/message', body)).status;
    const tools = (count) => ({
      prompt: 'Hi',
      clientTools: Array.from({ length: count }, (_, at) => ({ name: `t${at}` })),
    });
    expect([await status('{}'.padEnd(300_000)), await status('{}'.padEnd(300_001))]).toEqual([200, 413]);
    expect([await status(nested(64)), await status(nested(65)), await status(nested(100_000))]).toEqual([
      200, 422, 422,
    ]);
    expect([await status({ prompt: 'x'.repeat(200_000) }), await status({ prompt: 'x'.repeat(200_001) })]).toEqual([
      200, 422,
    ]);
    expect([await status(tools(2)), await status(tools(3))]).toEqual([200, 422]);
  });

  it('is refused past the rate limit, for that visitor alone', async () => {
    const { turnpike, visitor } = await startShop({
      limits: { visitorRequestsPerMinute: 3, hostRequestsPerMinute: 2 },
    });
    for (let count = 0; count < 3; count++) expect((await visitor.say('Hi')).status).toBe(200);
    const refused = await visitor.say('Hi');
    expect([refused.status, refused.body.code]).toEqual([429, 'rate_limited']);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThanOrEqual(1);
    expect((await (await turnpike.visitor({ tenant_id: 'other' })).say('Hi')).status).toBe(200);
    expect((await turnpike.host('POST', '/sveda/embed/token', {})).status).toBe(429);
  });
});

describe('turns', () => {
  it('are limited in number for a visitor and for the process, until one ends', async () => {
    const slow = gate();
    const { turnpike, visitor } = await startShop({
      respond: () => slow.opened,
      limits: { turnsPerVisitor: 2, turns: 3 },
    });
    const other = await turnpike.visitor({ visitor_id: 'other' });
    const streams = [];
    for (const [index, who] of [visitor, visitor, visitor, other, other].entries()) {
      streams.push(await who.open({ prompt: 'Hi', chatId: `chat${index}` }));
    }
    expect(streams.map((stream) => stream.status)).toEqual([200, 200, 429, 200, 429]);
    slow.open('Hello.');
    await Promise.all(streams.map((stream) => stream.finished()));
    expect((await visitor.say('Hi')).text).toBe('Hello.');
  });

  it('end at the limit of steps without running the last calls, and can be continued', async () => {
    const { visitor, server, model } = await startShop({
      respond: ({ lastUserText }) => (lastUserText.startsWith('Continue') ? 'Done.' : { calls: [lookup] }),
      limits: { steps: 3 },
    });
    const turn = await visitor.say('Loop');
    expect(turn.all('max_steps')).toMatchObject([{ maxSteps: 3, canContinue: true }]);
    expect(turn.end.finishReason).toBe('stop');
    expect(server.calls).toHaveLength(2);
    expect((await visitor.say('Continue')).text).toBe('Done.');
    expect(model.requests.at(-1).allResults).toHaveLength(3);
  });

  it('run only so many calls of one step', async () => {
    const { visitor, server } = await startShop({ limits: { callsPerStep: 2 } });
    const turn = await visitor.say('get_order {"order":7}\n'.repeat(3));
    expect(turn.results.map((result) => result.status).sort()).toEqual(['not_run', 'ok', 'ok']);
    expect(server.calls).toHaveLength(2);
  });

  it('cut off a model that never stops', async () => {
    const { visitor } = await startShop({
      respond: (request, index) => (index ? obey(request) : { text: Array(500).fill('0123456789') }),
      limits: { answerChars: 100 },
    });
    const turn = await visitor.say('Talk');
    expect([turn.text.length, turn.error.message]).toEqual([100, expect.stringContaining('limit of 100')]);
    expect((await visitor.say('Hi')).text).toBe('Hello.');
  });
});

describe('a reader that has stalled', () => {
  it('holds up nothing, keeps its place among the turns, and is dropped', async () => {
    // Reasoning and text alternate, so each is an event that repeats the chat's id: far more than socket buffers hold.
    const chatId = 'c'.repeat(500);
    const chunk = `data: ${JSON.stringify({ choices: [{ delta: { reasoning: 'x', content: 'x' } }] })}\n\n`;
    const raw = (response) => response.end(`${chunk.repeat(15_000)}data: [DONE]\n\n`);
    const { turnpike, visitor } = await startShop({
      respond: (request, index) => (index ? obey(request) : { raw }),
      limits: { turnsPerVisitor: 1, keepAliveMs: 20, stalledReaderMs: 2000 },
    });
    const body = JSON.stringify({ prompt: 'Talk', chatId, resumable: true });
    const socket = connect(Number(new URL(turnpike.url).port), '127.0.0.1').pause();
    socket.write(
      `POST /sveda/stream HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${visitor.token}\r\n` +
        `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );

    await expect.poll(async () => (await visitor.history(chatId))?.messages[1]?.status).toBe('complete');
    await expect.poll(async () => (await visitor.say('Hi')).status, { interval: 100 }).toBe(200);
    let received = '';
    await once(socket.on('data', (bytes) => (received += bytes)).resume(), 'close');
    expect(received).toContain('text.delta');
    expect(received).not.toContain('[DONE]');
  });
});
