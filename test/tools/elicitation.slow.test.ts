import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { createAppHandler } from '../../src/sdk/app/index.ts';
import { startPlatform } from '../support/apps.ts';
import { DELIVERY, SIGN_IN, startAskingServer } from '../support/asking.ts';
import { storedTexts } from '../support/database.ts';
import { serve } from '../support/issuer.ts';
import { startModel } from '../support/model.ts';
import { obey } from '../support/shop.ts';
import { spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const ASKS = { questions: true, resumable: true };
const EMAIL = { email: 'ann@example.com' };
const ACCEPT = { action: 'accept', content: EMAIL };

const answer = (visitor, { questionId }, body = ACCEPT) =>
  visitor.request('POST', `/sveda/stream/chat/questions/${questionId}`, body);
const outcomesOf = (turn) => turn.all('question.closed').map(({ outcome }) => outcome);

/** A visitor whose host is a server that asks. */
async function startCourier({ sdk = 'v2', questions = [DELIVERY], ...options } = {}) {
  const [platform, courier] = await Promise.all([startPlatform(options), startAskingServer(sdk, questions)]);
  const visitor = await platform.turnpike.visitor({ server: courier, role: 'owner' });

  /** Calls a tool, approves it unless it is the host's read, and waits for its question. */
  async function asked(tool = 'quote') {
    const prompt = `${tool} {}`;
    const [card] = tool === 'quote' ? [] : (await visitor.say(prompt)).cards;
    const input = card ? { toolDecisions: [{ toolCallId: card.toolCallId, decision: 'approve' }] } : { prompt };
    const stream = await visitor.open({ ...input, ...ASKS });
    return { stream, question: await stream.until('question.open') };
  }
  return { ...platform, courier, visitor, asked };
}

describe.each(['v2', 'v1'])('a question from a server on the SDK %s', (sdk) => {
  it('waits past the deadline, is answered once, and is never seen by the model or stored', async () => {
    const limits = { host: { callTimeoutMs: 1_500 } };
    const { asked, visitor, courier, model, turnpike } = await startCourier({ sdk, limits, hostName: 'Acme' });
    const { stream, question } = await asked('ship');
    expect(question).toMatchObject({ source: { kind: 'host', name: 'Acme' }, mode: 'form', message: DELIVERY.message });
    await sleep(1_600);
    expect([(await answer(visitor, question)).status, (await answer(visitor, question)).status]).toEqual([200, 409]);

    expect((await stream.finished()).results).toMatchObject([{ status: 'ok' }]);
    expect(courier.finished).toEqual([[{ action: 'accept', content: { ...EMAIL, boxes: 1, insured: true } }]]);
    const kept = JSON.stringify([
      model.requests,
      await visitor.history(),
      turnpike.logs,
      stream.raw.split('question.closed')[1],
    ]);
    expect(kept).not.toMatch(/ann@example|How should/);
  });

  it.each([
    ['a stop', ({ visitor }) => visitor.stop()],
    ['a new message', ({ visitor }) => visitor.say('Hi')],
    ['a pause of writes', ({ turnpike }) => turnpike.host('PATCH', '/api/v1/tenants/default', { writes_paused: true })],
  ])('is withdrawn by %s', async (_, interrupt) => {
    const shop = await startCourier({ sdk });
    const { stream, question } = await shop.asked('ship');
    await interrupt(shop);
    const turn = await stream.finished();
    // An older server is in the middle of the write, and is told to cancel. A newer one is sent nothing more.
    expect([outcomesOf(turn), turn.results[0].status]).toEqual([['withdrawn'], sdk === 'v2' ? 'failed' : 'ok']);
    expect([shop.courier.calls.length, shop.courier.finished]).toEqual([
      1,
      sdk === 'v2' ? [] : [[{ action: 'cancel' }]],
    ]);
    expect((await answer(shop.visitor, question)).body.code).toBe('unknown_question');
  });

  it('is withdrawn when its app is uninstalled, which is sent nothing more', async () => {
    const { addApp, courier, asked } = await startCourier({ sdk });
    const app = await addApp('Courier', { server: courier });
    const { stream, question } = await asked('courier__ship');
    expect(question.source).toEqual({ kind: 'app', name: 'Courier' });
    const sent = courier.requests.length;
    await app.uninstall();
    const turn = await stream.finished();
    expect([outcomesOf(turn), turn.results[0].status]).toEqual([['withdrawn'], sdk === 'v2' ? 'failed' : 'unknown']);
    expect(courier.requests).toHaveLength(sent);
  });
});

describe('an answer', () => {
  it('that does not fit the form is refused with the reason, and the question stays open', async () => {
    const { asked, visitor, courier } = await startCourier();
    const { stream, question } = await asked();
    for (const [content, message] of [
      [{}, '“Email” is required.'],
      [{ email: 'ann' }, '“Email” must be an email address.'],
      [{ email: 'a'.repeat(10_001) }, '“Email” must have at most 10000 characters.'],
      [{ ...EMAIL, boxes: 1.5 }, '“Boxes” must be a whole number.'],
      [{ ...EMAIL, boxes: 6 }, '“Boxes” must be at most 5.'],
      [{ ...EMAIL, speed: 'Express' }, '“Speed” must be one of its options.'],
      [{ ...EMAIL, extras: ['wrap', 'wrap'] }, '“Extras” must be a list of its options, each at most once.'],
      [{ ...EMAIL, insured: 'yes' }, '“Insured” must be true or false.'],
      [{ ...EMAIL, admin: true }, 'The form has no field "admin".'],
    ]) {
      expect(await answer(visitor, question, { action: 'accept', content })).toMatchObject({
        status: 422,
        body: { message },
      });
    }
    await answer(visitor, question, { action: 'accept', content: { ...EMAIL, boxes: null, insured: false } });
    await stream.finished();
    expect(courier.finished[0][0].content).toEqual({ ...EMAIL, insured: false });
  });

  it('is taken from that visitor alone, and once, through any replica and after a reload', async () => {
    const { asked, visitor, courier, turnpike, model } = await startCourier({ questions: [DELIVERY, SIGN_IN] });
    const second = await startTurnpike({ models: [model.setting], dataDir: turnpike.dataDir });
    const there = second.withToken(visitor.token);
    const { stream, question } = await asked();
    stream.hangUp();
    for (const stranger of [{ visitor_id: 'other' }, { tenant_id: 'other' }]) {
      expect((await answer(await second.visitor(stranger), question)).status).toBe(409);
    }
    const emails = ['a@example.com', 'b@example.com', 'c@example.com'];
    const replies = await Promise.all(
      emails.map((email) => answer(there, question, { action: 'accept', content: { email } })),
    );
    const statuses = replies.map(({ status }) => status);
    expect(statuses.toSorted()).toEqual([200, 409, 409]);

    const rejoined = await there.rejoin();
    await answer(there, await rejoined.until(({ mode }) => mode === 'url'), { action: 'decline' });
    expect(outcomesOf(await rejoined.finished())).toEqual(['accept', 'decline']);
    expect(courier.finished).toMatchObject([
      [{ content: { email: emails[statuses.indexOf(200)] } }, { action: 'decline' }],
    ]);
    const stored = (await storedTexts(turnpike.dataDir)).join();
    expect(emails.filter((email) => stored.includes(email))).toEqual([]);
  });

  it('that reaches another replica before its question does is still taken', async () => {
    const { asked, visitor, turnpike, model } = await startCourier({ questions: [DELIVERY, SIGN_IN] });
    const there = (await startTurnpike({ models: [model.setting], dataDir: turnpike.dataDir })).withToken(
      visitor.token,
    );
    const { stream, question } = await asked();
    await there.rejoin();
    await answer(visitor, question);
    expect((await answer(there, await stream.until(({ mode }) => mode === 'url'))).status).toBe(200);
  });

  it('that never comes is a cancel, and the time allowed is for all of the call', async () => {
    const { visitor } = await startCourier({ questions: [DELIVERY, SIGN_IN], limits: { questionWaitMs: 50 } });
    const turn = await visitor.say('quote {}', ASKS);
    expect([outcomesOf(turn), turn.results[0].output]).toEqual([['expired'], 'cancel,cancel']);
  });
});

describe('a write that asks', () => {
  it("carries an app's fresh token for the same tool and arguments in each round", async () => {
    const { addApp, courier, asked, visitor } = await startCourier();
    await addApp('Courier', { server: courier });
    const { stream, question } = await asked('courier__ship');
    await answer(visitor, question);
    await stream.finished();
    const [first, second] = courier.calls.map(({ token }) => JSON.parse(Buffer.from(token.split('.')[1], 'base64url')));
    expect(second).toMatchObject({ tool: 'ship', args_sha256: first.args_sha256 });
    expect(second.jti).not.toBe(first.jti);
    expect(courier.calls.map(({ headers }) => headers['idempotency-key'])).toEqual(Array(2).fill(question.toolCallId));
  });

  it('passes the checks of turnpike/app in each round', async () => {
    const { addApp, courier, asked, visitor, turnpike } = await startCourier();
    const url = await serve((request, response) => handler(request, response));
    const app = await addApp('Courier', { server: { url } });
    const handler = createAppHandler({
      issuer: turnpike.url,
      clientId: app.client_id,
      env: 'development',
      server: courier.createModern,
    });
    const { stream, question } = await asked('courier__ship');
    await answer(visitor, question);
    expect((await stream.finished()).results).toMatchObject([{ status: 'ok', output: 'accept' }]);
  });

  it('has an unknown outcome if the process is killed meanwhile, and is not continued', async () => {
    const [model, courier, folder] = [await startModel(obey), await startAskingServer(), temporaryFolder()];
    const limits = { leaseMs: 1500 };
    writeFileSync(join(folder, 'turnpike.yaml'), JSON.stringify({ limits }));
    const first = await spawnTurnpike(model.env, folder);
    const visitor = await first.visitor({ server: courier });
    const [{ toolCallId }] = (await visitor.say('ship {}')).cards;
    const stream = await visitor.open({ toolDecisions: [{ toolCallId, decision: 'approve' }], ...ASKS });
    const question = await stream.until('question.open');
    await first.kill('SIGKILL');

    const second = await startTurnpike({ models: [model.setting], dataDir: first.dataDir, limits });
    const again = second.withToken(visitor.token);
    expect((await answer(again, question)).status).toBe(409);
    expect([(await again.decide(question)).results[0].status, courier.calls.length]).toEqual(['unknown', 1]);
  });

  it('is not continued after a restart', async () => {
    const { asked, visitor, courier, turnpike } = await startCourier();
    const { question } = await asked('ship');
    await turnpike.restart();
    expect((await answer(visitor, question)).status).toBe(409);
    expect([(await visitor.turn({})).text, courier.calls.length]).toEqual(['Done.', 1]);
  });
});

describe('with nobody to ask', () => {
  const user = { id: 'm1', role: 'user' };
  it.each([
    ['/sveda/stream', { chatId: 'chat', prompt: 'quote {}' }],
    ['/sveda/message', { chatId: 'chat', prompt: 'quote {}', questions: true }],
    [
      '/chat/ai-sdk',
      { id: 'chat', messages: [{ ...user, parts: [{ type: 'text', text: 'quote {}' }] }], questions: true },
    ],
    ['/chat/ag-ui', { threadId: 'chat', runId: 'run', messages: [{ ...user, content: 'quote {}' }] }],
  ])('a question through %s is declined, with a notice', async (path, body) => {
    const { visitor, courier } = await startCourier();
    const { raw } = await (await visitor.stream('POST', path, body)).finished();
    expect([courier.finished, raw]).toEqual([[[{ action: 'decline' }]], expect.stringContaining('question_declined')]);
  });

  it('a question in a workflow step is declined', async () => {
    const { turnpike, courier } = await startCourier({ sdk: 'v1-untied' });
    await turnpike.host('POST', '/api/v1/tenants/default/workflow-steps', {
      visitor_id: 'visitor',
      prompt: 'quote {}',
    });
    expect(courier.finished).toEqual([[{ action: 'decline' }]]);
  });
});
