import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { startModel } from '../../test/support/model.ts';
import { callsOf, connect, textOf, thenSilence } from '../../test/support/models/step.ts';

const failure = (status, error, headers = {}) => ({ status, body: { error }, headers });

async function pair(first, second = () => 'backup', limits = {}) {
  const mocks = [await startModel(first), await startModel(second)];
  return {
    first: mocks[0],
    second: mocks[1],
    ...(await connect(
      mocks.map((mock) => mock.setting),
      { limits },
    )),
  };
}

describe('a refusal', () => {
  const soon = { 'retry-after-ms': '1' };

  it.each([
    [429, { message: 'Limit of 30000 tokens; maximum context length' }, soon, 'rate_limited', 3],
    [429, { message: 'Slow down' }, { 'retry-after': '60' }, 'rate_limited', 1],
    [429, { status: 'RESOURCE_EXHAUSTED', details: [{ retryDelay: '13s' }] }, {}, 'rate_limited', 1],
    [429, { code: 'insufficient_quota' }, soon, 'insufficient_credits', 1],
    [429, { details: { error_code: 'enforced_spend_limit_reached' } }, {}, 'insufficient_credits', 1],
    [400, { message: 'Your credit balance is too low' }, {}, 'insufficient_credits', 1],
    [402, { message: 'Pay up' }, {}, 'insufficient_credits', 1],
    [529, { type: 'overloaded_error' }, soon, 'overloaded', 3],
    [500, 'Oops', soon, 'llm_error', 3],
    [500, 'Oops', { 'x-should-retry': 'false' }, 'llm_error', 1],
    [403, 'Forbidden', soon, 'llm_error', 1],
    [400, { code: 'context_length_exceeded' }, {}, 'context_overflow', 1],
    [400, { message: 'prompt is too long: 210000 tokens' }, {}, 'context_overflow', 1],
    [400, { message: 'The input token count (9) exceeds the maximum' }, {}, 'context_overflow', 1],
    [500, { message: 'the request exceeds the available context size' }, {}, 'context_overflow', 1],
    [400, { message: 'Please reduce the length of the messages or completion' }, {}, 'context_overflow', 1],
    [400, { message: 'Your request exceeded model token limit: 9' }, {}, 'context_overflow', 1],
    [400, { message: 'prompt token count of 9 exceeds the limit of 8' }, {}, 'context_overflow', 1],
    [400, { message: 'Prompt exceeds max length' }, {}, 'context_overflow', 1],
    [422, { message: '`inputs` tokens + `max_new_tokens` must be <= 4096' }, {}, 'context_overflow', 1],
    [422, { message: '`inputs` must have less than 4096 tokens' }, {}, 'context_overflow', 1],
    [413, { type: 'request_too_large' }, {}, 'context_overflow', 1],
  ])('with %i %j %j is %s, after %i tries', async (status, error, headers, code, tries) => {
    const { setting, requests } = await startModel(() => failure(status, error, headers));
    const { step } = await connect(setting);
    await expect(step()).rejects.toMatchObject({ code });
    expect(requests).toHaveLength(tries);
  });

  it('is logged without URLs, keys or quoted input', async () => {
    const message = "http://10.0.0.1/v1 refused sk-proj-ab***cd: [{'msg': 'bad', 'input': 'my secret question'}]";
    const { setting } = await startModel(() => failure(400, { message, request: 'my secret question' }));
    const { step, logs } = await connect(setting);
    await expect(step()).rejects.toThrow("The model's provider refused this chat.");
    expect(logs).toMatchObject([{ detail: { status: 400, account: "[url] refused [key]: [{'msg': 'bad'," } }]);
  });

  it('is tried again after a pause, which an abort ends', async () => {
    const { setting } = await startModel(
      (_, index) => [failure(503, 'busy'), 'ok', failure(429, 'wait', { 'retry-after': '5' })][index],
    );
    const { step, logs } = await connect(setting);
    expect(textOf(await step())).toBe('ok');

    const controller = new AbortController();
    const outcome = step({ signal: controller.signal }).catch((error) => error);
    await expect.poll(() => logs).toHaveLength(2);
    controller.abort('stopped');
    expect(await outcome).toBe('stopped');
  });
});

describe('with a second model', () => {
  it.each([
    ['a 503', failure(503, 'busy')],
    ['a dropped connection', { raw: (response) => response.destroy() }],
  ])('%s moves on at once, and puts the first model last for a while', async (_, answer) => {
    const { step, first, second, seen } = await pair(() => answer);
    await step();
    expect((await step()).model.id).toBe(second.setting.id);
    expect(first.requests).toHaveLength(1);
    expect(seen.switches).toEqual(Array(2).fill([first.setting.id, second.setting.id]));
  });

  it('a model that was put last is still tried, and is first again once it answers', async () => {
    const { step } = await pair(
      (_, index) => (index === 0 ? failure(503, 'busy') : 'first'),
      (_, index) => (index === 1 ? failure(400, 'no') : 'backup'),
    );
    expect([await step(), await step(), await step()].map(textOf)).toEqual(['backup', 'first', 'first']);
  });

  it.each([
    ['a 400', failure(400, 'no')],
    ['an empty reply', ''],
  ])('%s in one chat does not demote the model', async (_, answer) => {
    const { step } = await pair((_, index) => (index === 0 ? answer : 'first'));
    expect([await step(), await step()].map(textOf)).toEqual(['backup', 'first']);
  });

  it('an overflow is reported over any other failure', async () => {
    const { step } = await pair(
      () => failure(401, 'no'),
      () => failure(400, 'prompt is too long'),
    );
    await expect(step()).rejects.toMatchObject({ code: 'context_overflow' });
  });

  it('keep-alive comments do not count as an answer', async () => {
    async function raw(response) {
      while (!response.destroyed)
        await sleep(10, response.write(': processing\n\ndata: {"choices":[{"delta":{"content":""}}]}\n\n'));
    }
    const { step } = await pair(() => ({ raw }), undefined, { modelFirstOutputMs: 400 });
    expect(textOf(await step())).toBe('backup');
  });

  it('reasoning that was shown does not keep the step from moving on', async () => {
    const { step, seen } = await pair(() => ({ reasoning: 'Hm', end: 'cut' }));
    expect(textOf(await step())).toBe('backup');
    expect(seen).toMatchObject({ reasoning: 'Hm', text: 'backup' });
  });
});

describe('silence', () => {
  it('is not declared while arguments arrive', async () => {
    async function raw(response) {
      const send = (call) =>
        response.write(`data: ${JSON.stringify({ choices: [{ delta: { tool_calls: [{ function: call }] } }] })}\n\n`);
      send({ name: 'note', arguments: '{"text":"' });
      for (let count = 0; count < 35; count++) await sleep(20, send({ arguments: 'a' }));
      send({ arguments: '"}' });
      response.end('data: [DONE]\n\n');
    }
    const { setting } = await startModel(() => ({ raw }));
    const { step } = await connect(setting, { limits: { modelFirstOutputMs: 500, modelSilenceMs: 500 } });
    expect(callsOf(await step())).toEqual([{ name: 'note', input: { text: 'a'.repeat(35) } }]);
  });

  it('ends the step even if the model ignores its signal, and its late output is dropped', async () => {
    let emit;
    const stream = (_, onDelta) => {
      emit = onDelta;
      return thenSilence().next();
    };
    const { step, seen } = await connect(
      { id: 'deaf', label: 'Deaf', aliases: [], stream },
      { limits: { modelFirstOutputMs: 10 } },
    );
    await expect(step()).rejects.toThrow('The model did not answer in time.');
    emit('text', 'late');
    expect(seen.text).toBe('');
  });
});
