import { describe, expect, it } from 'vitest';
import { gate, getOrder, obey, startShop } from '../support/shop.ts';

const WORDS = Array.from({ length: 50 }, (_, index) => `w${index} `);
const TENTH = (event) => event.delta?.endsWith('w9 ');

/** The first answer pauses after ten of its fifty words. */
async function midAnswer(body = {}, options = {}) {
  const rest = gate();
  async function* words() {
    yield* WORDS.slice(0, 10);
    await rest.opened;
    yield* WORDS.slice(10);
  }
  const shop = await startShop({
    respond: (request, index) => (index ? obey(request) : { text: words() }),
    ...options,
  });
  const stream = await shop.visitor.open({ prompt: 'Talk', ...body });
  return { ...shop, stream, rest, tenth: await stream.until(TENTH) };
}

it('writes no character that a client may take for the end of a line', async () => {
  const text = 'a\u0085b\\\u2028c\u2029d';
  const turn = await (await startShop({ respond: () => text })).visitor.say(text);
  expect(turn.text).toBe(text);
  expect(turn.raw).not.toMatch(/[\u0085\u2028\u2029]/);
});

it('sends deltas that come together as one event, and holds none back for a later one', async () => {
  const rest = gate();
  const chunks = (...deltas) => deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ delta }] })}\n\n`).join('');
  async function raw(response) {
    response.write(chunks({ reasoning: 'Let me ' }, { reasoning: 'see.' }, { content: 'One, ' }, { content: 'two, ' }));
    await rest.opened;
    response.end(`${chunks({ content: 'three, ' }, { content: 'four.' })}data: [DONE]\n\n`);
  }
  const stream = await (await startShop({ respond: () => ({ raw }) })).visitor.open({ prompt: 'Count' });
  await stream.until('text.delta');
  rest.open();
  const deltas = (await stream.finished()).events.flatMap(({ type, delta }) => (delta ? `${type}: ${delta}` : []));
  expect(deltas).toEqual(['reasoning.delta: Let me see.', 'text.delta: One, two, ', 'text.delta: three, four.']);
});

describe('a resumable turn', () => {
  it('goes on after a disconnect, and is rejoined with nothing lost or repeated', async () => {
    const { visitor, model, stream, rest, tenth } = await midAnswer({ resumable: true });
    stream.hangUp();
    const [fromId, fromStart] = [await visitor.rejoin({ 'last-event-id': tenth.sseId }), await visitor.rejoin()];
    expect((await visitor.history()).running).toBe(true);
    rest.open();

    expect((await fromId.finished()).text).toBe(WORDS.slice(10).join(''));
    expect((await fromStart.finished()).text).toBe(WORDS.join(''));
    expect([...stream.events, ...fromId.events]).toEqual(fromStart.events);
    expect(model.requests).toHaveLength(1);
    expect((await visitor.rejoin()).status).toBe(204);
  });

  it('is replayed whole for an id that is not one of its own', async () => {
    const { visitor, rest } = await midAnswer({ resumable: true });
    const streams = await Promise.all(
      ['99999999999', 'junk', '-4'].map((id) => visitor.rejoin({ 'last-event-id': id })),
    );
    rest.open();
    for (const stream of streams) expect((await stream.finished()).text).toBe(WORDS.join(''));
  });

  it('can be stopped after a reload, and keeps its partial answer', async () => {
    const { visitor, model, stream } = await midAnswer({ resumable: true });
    stream.hangUp();
    const rejoined = await visitor.rejoin();
    expect((await visitor.stop()).body).toEqual({ success: true, stopped: true });

    expect((await rejoined.finished()).end).toMatchObject({ finishReason: 'stop', stopped: true });
    await expect.poll(() => model.requests[0].aborted).toBe(true);
    expect((await visitor.history()).messages[1]).toMatchObject({
      content: WORDS.slice(0, 10).join(''),
      status: 'stopped',
    });
    expect((await visitor.stop()).body.stopped).toBe(false);
  });
});

describe('any other turn', () => {
  it('stops when its client hangs up, but not when a second reader does', async () => {
    const { visitor, model, stream } = await midAnswer();
    const second = await visitor.rejoin();
    await second.until(TENTH);
    second.hangUp();
    expect((await visitor.history()).running).toBe(true);

    stream.hangUp();
    await expect.poll(() => model.requests[0].aborted).toBe(true);
    await expect.poll(async () => (await visitor.history()).messages[1]?.status).toBe('stopped');
  });

  it('is stopped by a new message, and the model is told that it was cut off', async () => {
    const { visitor, model, stream } = await midAnswer();
    const next = await visitor.say('Enough');
    expect(next.text).toBe('Hello.');
    expect((await stream.finished()).end.stopped).toBe(true);
    expect(Number(next.events[0].sseId)).toBeGreaterThan(Number(stream.events.at(-1).sseId));
    expect(model.requests[1].body.messages[2].content).toMatch(/w9 \s*\[This answer was cut off/);
  });

  it('is not stopped by a request that is refused', async () => {
    const { visitor, stream, rest } = await midAnswer();
    expect((await visitor.say('Hi', { model: 'other' })).status).toBe(422);
    expect((await visitor.request('DELETE', '/sveda/chat-histories/chat')).status).toBe(409);
    await visitor.request('PATCH', '/sveda/chat-histories/chat', { title: 'Renamed' });
    rest.open();
    expect((await stream.finished()).text).toBe(WORDS.join(''));
    expect((await visitor.history()).title).toBe('Renamed');
  });

  it('loses none of many messages sent at once', async () => {
    const { visitor } = await startShop();
    const prompts = Array.from({ length: 8 }, (_, index) => `Message ${index}`);
    await Promise.all(prompts.map((prompt) => visitor.say(prompt)));
    const { messages } = await visitor.history();
    expect(
      messages
        .filter(({ role }) => role === 'user')
        .map(({ content }) => content)
        .sort(),
    ).toEqual(prompts);
    expect(messages.at(-1)).toMatchObject({ content: 'Hello.', status: 'complete' });
  });

  it('cancels a read when stopped, and asks the model no more', async () => {
    let signal;
    const run = (_input, context) => {
      signal = context.signal;
      return gate().opened;
    };
    const { visitor, model } = await startShop({ hostTools: [{ ...getOrder, run }] });
    await visitor.open({ prompt: 'get_order {"order":7}' });
    await expect.poll(() => signal).toBeDefined();
    await visitor.stop();
    await expect.poll(() => signal.aborted).toBe(true);
    expect(model.requests).toHaveLength(1);
    expect((await visitor.history()).messages[1].status).toBe('stopped');
    expect((await visitor.say('Hi')).text).toBe('Hello.');
  });

  it('sends keep-alives while nothing happens', async () => {
    const { stream } = await midAnswer({}, { limits: { keepAliveMs: 10 } });
    await expect.poll(() => stream.raw).toContain('\n\n: keep-alive\n\n');
  });

  it('passes progress on, but not a flood of it', async () => {
    const run = async (_input, { progress }) => {
      for (let done = 1; done <= 500; done++) await progress(done, 500, 'Counting');
    };
    const { visitor } = await startShop({ hostTools: [{ ...getOrder, run }] });
    const turn = await visitor.say('get_order {"order":7}');
    const reports = turn.all('tool.progress');
    expect(reports[0]).toMatchObject({
      progress: 1,
      total: 500,
      tasks: [{ id: turn.calls[0].toolCallId, status: 'running', detail: 'Counting' }],
    });
    expect(reports.length).toBeLessThan(250);
  });
});
