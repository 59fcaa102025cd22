import { describe, expect, it } from 'vitest';
import { startMcpServer } from '../support/mcp.ts';
import { startModel, WIRES } from '../support/model.ts';
import { startBedrock } from '../support/models/bedrock.ts';
import { events } from '../support/models/step.ts';
import { startTurnpike } from '../support/turnpike.ts';

const stock = { name: 'stock', annotations: { readOnlyHint: true }, run: ({ sku }) => `${sku} is in stock.` };
const refund = { name: 'refund', run: () => 'Refunded, with a note: xyzzy.' };
const refusal = (status, error) => ({ status, body: { error }, headers: { 'x-should-retry': 'false' } });
const FILTERED = refusal(400, { code: 'content_filter', message: 'The response was filtered.' });
const sent = (request) => JSON.stringify(request.body);
const hasCalls = (request) => request.allResults.length > 0;

function obey({ lastUserText, results }) {
  const name = /^Use (\w+)/m.exec(lastUserText.split('<setting>').at(-2))?.[1];
  return name && results.length === 0 ? { calls: [{ name, input: { sku: 'A' } }] } : 'Fine.';
}

async function start(respond, wire = 'compatible', { before = [], limits = {} } = {}) {
  const model = await startModel(respond, { wire });
  const server = await startMcpServer({ tools: [stock, refund] });
  const turnpike = await startTurnpike({ models: [...before, model.setting], limits });
  return { ...model, server, turnpike, visitor: await turnpike.visitor({ server }) };
}

describe.each(WIRES)('a chat that a provider refuses on the %s wire', (wire) => {
  it('goes on without the message that a filter blocked, also after a restart', async () => {
    const { visitor, turnpike, requests } = await start((r) => (sent(r).includes('xyzzy') ? FILTERED : 'Fine.'), wire);
    await visitor.say('I am Ann.');
    expect((await visitor.say('Say xyzzy.')).error.message).toContain('content filter');
    await turnpike.restart();
    expect((await visitor.say('Who am I?')).text).toBe('Fine.');
    expect(requests).toHaveLength(3);
    expect(sent(requests[2])).toContain('I am Ann.');
    expect(JSON.stringify(await visitor.history())).toContain('Say xyzzy.');
  });

  it('is answered after a refusal in unknown words, and loses only the refused exchange', async () => {
    const no = refusal(400, { message: 'E1210' });
    const { visitor, requests } = await start((r) => (sent(r).includes('xyzzy') ? no : 'Fine.'), wire);
    await visitor.say(`I am Ann. ${'word '.repeat(200)}`);
    expect((await visitor.say('Say xyzzy.')).error.code).toBe('llm_error');
    expect(await visitor.say('Who am I?')).toMatchObject({ text: 'Fine.', notices: [{ code: 'messages_left_out' }] });
    const before = requests.length;
    expect(await visitor.say('And now?')).toMatchObject({ text: 'Fine.', notices: [] });
    expect(requests.slice(before).map(sent)).toEqual([expect.stringContaining('I am Ann.')]);
  });

  it.each([
    [400, 'Range of input length should be [1, 8000]'],
    [429, 'Request too large for this model on tokens per min (TPM): Limit 8000, Requested 9000.'],
    [429, 'Token allowance per minute surpassed by this input.'],
  ])('is compacted after a %i %s', async (status, message) => {
    const respond = (request) => (sent(request).length > 8000 ? refusal(status, { message }) : 'Fine.');
    const { visitor } = await start(respond, wire);
    const turns = [];
    for (let index = 0; index < 6; index++) turns.push(await visitor.say('word '.repeat(300)));
    expect(turns.map(({ text }) => text)).toEqual(Array(6).fill('Fine.'));
    expect(turns.flatMap(({ notices }) => notices)[0].code).toBe('history_compacted');
  });

  it('has its calls written as text for a provider that takes none without tools', async () => {
    const no = refusal(400, { message: 'The toolConfig field must be defined.' });
    const respond = (request) => (hasCalls(request) && request.tools.length === 0 ? no : obey(request));
    const { visitor, turnpike, requests, refusals } = await start(respond, wire);
    await visitor.say('Use stock');
    const withoutTools = await turnpike.visitor({ server: await startMcpServer({ tools: [] }) });
    expect((await withoutTools.say('Thanks.')).text).toBe('Fine.');
    expect((await withoutTools.say('Bye.')).text).toBe('Fine.');
    expect(requests.map(hasCalls)).toEqual([false, true, true, false, false]);
    expect(sent(requests.at(-1))).toContain('A is in stock.');
    expect(refusals).toEqual([]);
  });
});

describe('a chat that a provider refuses', () => {
  it.each([
    [400, 'Conversation roles must alternate user/assistant/user/assistant/...'],
    [500, 'Jinja Exception: raised by the template'],
  ])('is answered when the visitor types past a card, after a %i %s', async (status, message) => {
    const alternates = ({ body }) =>
      body.messages
        .filter(({ role, tool_calls }) => (role === 'user' || role === 'assistant') && !tool_calls)
        .every(({ role }, index) => role === (index % 2 ? 'assistant' : 'user'));
    const { visitor } = await start((request) => (alternates(request) ? obey(request) : refusal(status, { message })));
    expect((await visitor.say('Use refund')).cards).toHaveLength(1);
    for (const text of ['Never mind.', 'Use stock']) {
      expect(await visitor.say(text)).toMatchObject({ text: 'Fine.', notices: [] });
    }
  });

  it('tells the model of a write whose result a filter blocked', async () => {
    const { visitor, requests } = await start((r) => (sent(r).includes('xyzzy') ? FILTERED : obey(r)));
    const { cards } = await visitor.say('Use refund');
    expect((await visitor.decide(cards[0])).error.message).toContain('content filter');
    expect((await visitor.say('Well?')).text).toBe('Fine.');
    expect(requests.at(-1).lastUserText).toContain('refund was called. Status: ok.');
  });

  it.each([
    ["the model's last answer", 2, 'Message 0'],
    ['an old message', 0, 'Again.'],
  ])('recovers when the blocked word is in %s', async (_, position, kept) => {
    let isStrict = false;
    const { visitor, requests } = await start((request, index) => {
      if (isStrict && sent(request).includes('xyzzy')) return FILTERED;
      return index === position ? 'xyzzy' : 'Fine.';
    });
    for (let index = 0; index < 3; index++) await visitor.say(`Message ${index}`);
    isStrict = true;
    expect((await visitor.say('Hello?')).error.message).toContain('content filter');
    expect(await visitor.say('Again.')).toMatchObject({ text: 'Fine.', notices: [{ code: 'messages_left_out' }] });
    const before = requests.length;
    await visitor.say('More.');
    expect(requests.slice(before).map(sent)).toEqual([expect.stringContaining(kept)]);
  });

  it("is compacted when a router passes on its provider's 400 inside the stream", async () => {
    const tooLong = events({ error: { code: 400, message: 'Provider returned error' } });
    const { visitor } = await start((request) => (sent(request).length > 8000 ? tooLong : 'Fine.'));
    for (let index = 0; index < 6; index++) expect((await visitor.say('word '.repeat(300))).text).toBe('Fine.');
  });

  it.each([400, 401, 500])('forgets nothing while every request gets a %i', async (status) => {
    let isDown = false;
    const { visitor, requests } = await start((request) => (isDown ? refusal(status, 'No.') : obey(request)));
    await visitor.say('Use stock');
    isDown = true;
    for (const text of ['One.', 'Two.', 'Three.']) expect((await visitor.say(text)).notices).toEqual([]);
    isDown = false;
    await visitor.say('Four.');
    expect(sent(requests.at(-1))).toMatch(/Use stock.*"role":"tool".*One\..*Two\..*Three\..*Four\./);
  });

  it('is answered, and loses nothing for good, when one message makes the server fail', async () => {
    let isBroken = true;
    const respond = (request) => (isBroken && sent(request).includes('xyzzy') ? refusal(500, 'Oops') : 'Fine.');
    const { visitor, requests } = await start(respond);
    await visitor.say('Say xyzzy.');
    for (const text of ['One.', 'Two.']) expect((await visitor.say(text)).text).toBe('Fine.');
    isBroken = false;
    await visitor.say('Three.');
    expect(sent(requests.at(-1))).toContain('One.');
  });

  it.each([401, 503])('is answered by the second model while the first gives a %i', async (status) => {
    const { setting } = await startModel(() => refusal(status, 'No.'));
    const respond = (request) => (sent(request).includes('xyzzy') ? refusal(400, 'E1210') : 'Fine.');
    const { visitor } = await start(respond, 'compatible', { before: [setting] });
    await visitor.say('Say xyzzy.');
    expect((await visitor.say('Hello?')).text).toBe('Fine.');
  });

  it.each([
    ['a closed connection', { raw: (response) => response.destroy() }],
    ['no reply', { raw() {} }],
    ['a 404', refusal(404, 'No endpoint can serve this request.')],
    ['a 402', refusal(402, 'The prompt has more tokens than the key may spend.')],
    ['a 429 that names no size', refusal(429, 'TPM reached.')],
  ])('is answered after one long message gets %s', async (_, failure) => {
    const respond = (request) => (sent(request).length > 8000 ? failure : 'Fine.');
    const { visitor } = await start(respond, 'compatible', { limits: { modelFirstOutputMs: 1000 } });
    await visitor.say('I am Ann.');
    expect((await visitor.say('word '.repeat(2000))).error).toBeDefined();
    expect((await visitor.say('Hello?')).text).toBe('Fine.');
  });

  it.each([
    ['a filter', FILTERED],
    ['an unknown rule', refusal(400, 'E1210')],
  ])('is answered, and remembers, while %s blocks the page that the visitor is on', async (_, failure) => {
    const { visitor, requests } = await start((request) => (sent(request).includes('xyzzy') ? failure : 'Fine.'));
    await visitor.say('I am Ann.', { context: { page: 'home' } });
    expect((await visitor.say('Hello?', { context: { page: 'xyzzy' } })).error).toBeDefined();
    for (const [page, seen] of [
      ['xyzzy', 'I am Ann.'],
      ['xyzzy', 'I am Ann.'],
      ['orders', 'orders'],
    ]) {
      expect((await visitor.say('Hello?', { context: { page } })).text).toBe('Fine.');
      expect(sent(requests.at(-1))).toContain(seen);
    }
  });

  it('keeps a message that met an outage of the filter', async () => {
    const down = { status: 500, body: { error: { message: 'The moderation service timed out.' } } };
    const { visitor } = await start((_request, index) => (index === 0 ? down : 'Fine.'));
    expect((await visitor.say('I am Ann.')).text).toBe('Fine.');
  });

  it.each([
    [401, 'No.', /settings.*Tell whoever runs/],
    [404, 'No such model.', /settings.*Tell whoever runs/],
    [400, 'E1210', /refused this chat.*Send another message/],
    [400, 'Unknown argument of list_flagged_orders or get_moderation_queue', /refused this chat/],
    [400, 'tool_use_failed', /tool call.*Try again/],
    [500, 'Oops', /provider failed.*Try again/],
  ])('tells the visitor the cause of a %i %s, and what to do', async (status, message, words) => {
    const { visitor } = await start(() => refusal(status, { message }));
    expect((await visitor.say('Hello')).error.message).toMatch(words);
  });
});

it('Bedrock, which drops past calls when no tools are offered, is sent them as text', async () => {
  const respond = (_request, index) => (index === 0 ? { calls: [{ name: 'stock', input: { sku: 'A' } }] } : 'Fine.');
  const { baseUrl, requests } = await startBedrock(respond);
  const model = { id: 'bedrock/eu.anthropic.claude-sonnet-5-5', baseUrl, region: 'eu-west-1', apiKey: 'bedrock-key' };
  const turnpike = await startTurnpike({ models: [model] });
  const visitorWith = async (tools) => turnpike.visitor({ server: await startMcpServer({ tools }) });
  await (await visitorWith([stock])).say('Use stock');
  expect((await (await visitorWith([])).say('Thanks.')).text).toBe('Fine.');
  expect(sent(requests.at(-1))).toContain('A is in stock.');
});
