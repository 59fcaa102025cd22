import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DELIVERY, SIGN_IN, startAskingServer } from '../../../test/support/asking.ts';
import { startRawServer } from '../../../test/support/mcp.ts';
import { methodsOf, startMcpClient } from '../../../test/support/mcp-client.ts';
import { startReferenceServer } from '../../../test/support/mcp-reference.ts';
import { checkAnswer } from '../elicitation/answer.ts';

const ACCEPT = { action: 'accept', content: { email: 'ann@example.com' } };
const asking = (params) => ({
  resultType: 'input_required',
  inputRequests: { q: { method: 'elicitation/create', params } },
});

function visitorWho(reply) {
  const asked = [];
  const ask = async (question, withdrawn) => {
    asked.push(question);
    return reply(question, withdrawn);
  };
  return { asked, ask };
}

/** A modern server whose nth call is handled by the nth of `rounds`, or by the last. */
async function startRounds(...rounds) {
  const params = [];
  const server = await startRawServer((x) => {
    if (x.message.method === 'server/discover') return x.reply({ supportedVersions: ['2026-07-28'] });
    if (x.message.method !== 'tools/call') return x.normal();
    const round = rounds[params.push(x.message.params) - 1] ?? rounds.at(-1);
    return typeof round === 'function' ? round(x) : x.reply(round);
  });
  return { ...server, params };
}

async function shownFor(params) {
  const visitor = visitorWho(() => undefined);
  const outcome = await startMcpClient()
    .sourceFor(await startRounds(asking(params)))
    .call('refund', {}, visitor);
  return visitor.asked[0] ?? outcome;
}

describe.each(['v2', 'v1', 'v1-untied'])('a question from a server on the SDK %s', (sdk) => {
  it('is answered, one after another, under one idempotency key', async () => {
    const server = await startAskingServer(sdk, [DELIVERY, SIGN_IN]);
    const visitor = visitorWho(({ mode }) => (mode === 'form' ? ACCEPT : { action: 'accept' }));
    expect(await startMcpClient().sourceFor(server).call('ship', {}, visitor)).toEqual({
      kind: 'ok',
      value: 'accept,accept',
    });
    expect(server.finished).toEqual([[ACCEPT, { action: 'accept' }]]);
    expect(visitor.asked[1]).toEqual({ ...SIGN_IN, host: 'courier.example' });
    const keys = server.calls.map(({ headers }) => headers['idempotency-key']);
    expect(keys).toEqual(Array(sdk === 'v2' ? 3 : 1).fill('call_1'));
  });

  it('is declined where nobody can be asked', async () => {
    const shop = startMcpClient().sourceFor(await startAskingServer(sdk));
    expect(await shop.call('ship')).toEqual({ kind: 'ok', value: 'decline' });
  });
});

describe('the deadline', () => {
  it('stands still while the visitor is asked, and then runs on', async () => {
    const server = await startRounds(asking(DELIVERY), () => {});
    const shop = startMcpClient().sourceFor(server, { limits: { callTimeoutMs: 1_000 } });
    const visitor = visitorWho(() => sleep(1_100, ACCEPT));
    expect(await shop.call('refund', {}, visitor)).toMatchObject({
      kind: 'lost',
      error: 'The shop did not answer within 1 s.',
    });
    expect(server.calls).toHaveLength(2);
  });
});

describe('in the handshake era', () => {
  it.each(['v1', 'v1-untied'])('a question is withdrawn when the server stops waiting (%s)', async (sdk) => {
    const server = await startAskingServer(sdk, [DELIVERY], { timeout: 200 });
    const visitor = visitorWho((_, withdrawn) => once(withdrawn, 'abort').then(() => undefined));
    const outcome = await startMcpClient().sourceFor(server).call('ship', {}, visitor);
    expect(outcome).toMatchObject({ kind: 'lost', error: expect.stringContaining('timed out') });
  });

  it("the reference server's form, with every kind of field, is shown and its defaults are sent", async () => {
    const visitor = visitorWho((question) => checkAnswer(question, 'accept', { name: 'Ann' }));
    const shop = startMcpClient().sourceFor(await startReferenceServer());
    const { value } = await shop.call('trigger-elicitation-request', {}, visitor);
    expect(visitor.asked[0].fields).toHaveLength(13);
    expect(value).toMatch(/"name": "Ann".*"integer": 42/s);
  });

  it("pings on the session's stream are answered for as long as it is open, but not in a flood", async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const answered = [];
    let stream;
    const server = await startRawServer(({ message, req, res, normal }) => {
      res.setHeader('mcp-session-id', 's1');
      if (message.result) answered.push(message.id);
      if (req.method !== 'GET') return normal();
      stream = res.writeHead(200, { 'content-type': 'text/event-stream' });
      stream.flushHeaders();
    });
    const ping = (ids) => stream.write(ids.map((id) => `data: {"id":${id},"method":"ping"}\n\n`).join(''));
    await startMcpClient().sourceFor(server).call('lookup');
    await expect.poll(() => stream).toBeDefined();
    ping([...Array(70).keys()]);
    await expect.poll(() => answered).toHaveLength(64);
    vi.setSystemTime(Date.now() + 61_000);
    ping([99]);
    await expect.poll(() => answered.slice(64)).toEqual([99]);
  });

  it('a warm call is still one request', async () => {
    const server = await startAskingServer('v1', []);
    const shop = startMcpClient().sourceFor(server);
    await shop.call('quote');
    server.requests.length = 0;
    await shop.call('quote');
    expect(methodsOf(server)).toEqual(['tools/call']);
  });

  it('a question that could belong to either of two calls is shown under neither', async () => {
    const server = await startAskingServer('v1-untied');
    const shop = startMcpClient().sourceFor(server);
    await shop.list();
    const visitor = visitorWho(() => ACCEPT);
    await Promise.all([shop.call('quote', {}, visitor), shop.call('ship', {}, visitor)]);
    expect([visitor.asked, server.finished.flat()]).toEqual([[], [{ action: 'cancel' }, { action: 'cancel' }]]);
  });

  it('a call that needs a page visited shows its link, and is not sent again', async () => {
    const error = { code: -32042, message: 'Sign in', data: { elicitations: [SIGN_IN] } };
    const server = await startRawServer((x) => (x.message.method === 'tools/call' ? x.fail(error) : x.normal()));
    const visitor = visitorWho(() => ({ action: 'accept' }));
    const outcome = await startMcpClient().sourceFor(server).call('refund', {}, visitor);
    expect(outcome).toMatchObject({ kind: 'failed', error: expect.stringContaining('can be made again') });
    expect([visitor.asked[0].url, server.calls.length]).toEqual([SIGN_IN.url, 1]);
  });
});

describe('rounds', () => {
  it('carry the state exactly as it came, and only where it came', async () => {
    const requestState = 'token-of-ann \u0000 12345678901234567890';
    const server = await startRounds({ resultType: 'input_required', requestState }, asking(DELIVERY), { content: [] });
    await startMcpClient()
      .sourceFor(server)
      .call(
        'refund',
        { a: 1 },
        visitorWho(() => ACCEPT),
      );
    const call = { name: 'refund', arguments: { a: 1 } };
    expect(server.params.map(({ _meta, ...rest }) => rest)).toEqual([
      call,
      { ...call, requestState },
      { ...call, inputResponses: { q: ACCEPT } },
    ]);
  });

  it('end with one whose answer is lost', async () => {
    const server = await startRounds(asking(DELIVERY), ({ res }) => res.destroy());
    expect([(await startMcpClient().sourceFor(server).call('refund')).kind, server.calls.length]).toEqual(['lost', 2]);
  });

  it('are bounded', async () => {
    const server = await startRounds(asking(DELIVERY));
    const error = 'The shop had not finished the call after 10 rounds.';
    expect(await startMcpClient().sourceFor(server).call('refund')).toMatchObject({ kind: 'failed', error });
    expect(server.calls).toHaveLength(10);
  });
});

describe('what is shown', () => {
  const form = (properties) => ({ message: 'Well?', requestedSchema: { type: 'object', properties } });
  const link = (url) => ({ ...SIGN_IN, url });

  it.each([
    ['not an https address', link('http://courier.example')],
    ['not an https address', link('javascript:alert(1)')],
    ['a user name', link('https://bank.example@courier.example')],
    ['holds a credential', link('https://courier.example/?t=token-of-ann')],
    ['message is over', { ...DELIVERY, message: 'x'.repeat(4_001) }],
    ['it is over', form({ a: { enum: Array(9_000).fill('option') } })],
    ['more than 32 fields', form({ ...Array(33).fill({ type: 'string' }) })],
    ['a field is not', form({ address: { type: 'object' } })],
    ['not a string', form({ size: { enum: [1, 2] } })],
  ])('is nothing if it breaks a rule: %s', async (why, params) => {
    expect(await shownFor(params)).toMatchObject({ kind: 'failed', error: expect.stringContaining(why) });
  });

  it('names a lookalike host as what it is, and has no secret or control character', async () => {
    const shown = await shownFor({ ...link('https://аpple.example/'), message: 'Use\u202e token-of-ann\x1b\nnow' });
    expect(shown).toMatchObject({ host: 'xn--pple-43d.example', message: 'Use [hidden]\nnow' });
  });

  it('takes optional fields and titled options as SDKs write them, and no default that is invalid', async () => {
    const { fields } = await shownFor(
      form({
        note: { anyOf: [{ type: 'string', maxLength: 9 }, { type: 'null' }], default: null, title: 'Note' },
        age: { type: ['null', 'integer'], minimum: 18, default: 3 },
        size: { type: 'string', enum: ['s'], enumNames: ['Small'], default: 's' },
      }),
    );
    expect(fields).toEqual([
      { name: 'note', title: 'Note', type: 'string', required: false, max: 9 },
      { name: 'age', title: 'age', type: 'integer', required: false, min: 18 },
      {
        name: 'size',
        title: 'size',
        type: 'string',
        required: false,
        options: [{ value: 's', title: 'Small' }],
        default: 's',
      },
    ]);
  });
});
