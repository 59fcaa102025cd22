import { setTimeout as sleep } from 'node:timers/promises';
import { createAnthropic } from '@ai-sdk/anthropic';
import { describe, expect, it, vi } from 'vitest';
import { startModel } from '../../../test/support/model.ts';
import { answered, callsOf, connect, events, textOf, tool, user } from '../../../test/support/models/step.ts';

async function* afterPause(pauseMs) {
  yield await sleep(pauseMs, '42');
}

async function bodyFor(wire, name, thinking, setting = {}) {
  const mock = await startModel(() => 'ok', { wire, name });
  await (await connect({ ...mock.setting, ...setting })).step({ thinking });
  return mock.requests[0].body;
}

describe('reasoning is asked for in the terms of each model', () => {
  const binding = { prefix_mismatch_behavior: 'drop_block' };

  it.each([
    ['claude-sonnet-5-5', true, { type: 'adaptive', display: 'summarized', block_binding: binding }],
    ['claude-sonnet-5-5', false, { type: 'between_tools' }],
    ['claude-opus-4-6', true, { type: 'adaptive', display: 'summarized' }],
    ['claude-opus-4-6', false, { type: 'disabled' }],
    ['claude-opus-4-20250514', true, { type: 'enabled', budget_tokens: 4096 }],
    ['claude-3-haiku-20240307', true, undefined],
  ])('%s, %s', async (name, thinking, expected) => {
    expect((await bodyFor('anthropic', name, thinking)).thinking).toEqual(expected);
  });

  it.each(['claude-opus-5-5', 'claude-fable-5-1'])('%s, which always thinks', async (name) => {
    expect((await bodyFor('anthropic', name, false)).output_config).toEqual({ effort: 'low' });
  });

  it.each([
    ['gpt-6.1-sol', true, { summary: 'auto' }],
    ['gpt-6.1-sol', false, { effort: 'low' }],
    ['gpt-6-luna', false, { effort: 'none' }],
    ['gpt-5.4', false, { effort: 'none' }],
    ['gpt-4o', true, undefined],
  ])('%s, %s', async (name, thinking, expected) => {
    expect((await bodyFor('openai', name, thinking)).reasoning).toEqual(expected);
  });

  it.each([
    ['gemini-3-pro', true, { includeThoughts: true }],
    ['gemini-3-pro', false, { thinkingLevel: 'low' }],
    ['gemini-2.5-flash', false, { thinkingBudget: 0 }],
    ['gemini-2.0-flash', true, undefined],
  ])('%s, %s', async (name, thinking, expected) => {
    expect((await bodyFor('google', name, thinking)).generationConfig.thinkingConfig).toEqual(expected);
  });
});

it('marks the instructions and the last message for Claude to cache', async () => {
  const { system, messages } = await bodyFor('anthropic', undefined, true);
  const marked = [{ cache_control: { type: 'ephemeral' } }];
  expect({ system, last: messages.at(-1).content }).toMatchObject({ system: marked, last: marked });
});

it("has OpenAI store nothing, and adds the operator's options to its own", async () => {
  const setting = { maxOutputTokens: 900, providerOptions: { openai: { reasoningEffort: 'high' } } };
  expect(await bodyFor('openai', undefined, true, setting)).toMatchObject({
    store: false,
    prompt_cache_key: expect.any(String),
    max_output_tokens: 900,
    reasoning: { effort: 'high', summary: 'auto' },
  });
});

it('asks OpenAI only once for summaries that it withholds, and still sends reasoning back', async () => {
  const error = { message: 'Your organization must be verified.', param: 'reasoning.summary' };
  const respond = ({ body, results }) => {
    if (body.reasoning?.summary) return { status: 400, body: { error } };
    return results.length > 0 ? 'Done.' : { reasoning: '', calls: [{ name: 'refund', input: {} }] };
  };
  const { setting, requests } = await startModel(respond, { wire: 'openai' });
  const { step } = await connect(setting);
  const first = await step({ tools: [tool('refund')] });
  expect(textOf(await step({ tools: [tool('refund')], messages: [user('hi'), answered(first)] }))).toBe('Done.');
  expect(requests).toHaveLength(3);
  expect(requests[2].body.input).toContainEqual(expect.objectContaining({ type: 'reasoning' }));
});

it.each(['MALFORMED_FUNCTION_CALL', 'UNEXPECTED_TOOL_CALL', 'SAFETY'])(
  "takes Gemini's %s for a failure",
  async (finishReason) => {
    const answer = events({ candidates: [{ content: { parts: [{ text: 'I will' }] }, finishReason }] });
    const { step } = await connect((await startModel(() => answer, { wire: 'google' })).setting);
    await expect(step()).rejects.toMatchObject({ explanation: expect.stringContaining(finishReason) });
  },
);

it("skips an event that Anthropic's package does not know", async () => {
  const answer = events(
    { type: 'message_start', message: { usage: { input_tokens: 1 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'gateway_cost', cents: 1 },
    { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hi' } },
    { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  );
  const { step } = await connect((await startModel(() => answer, { wire: 'anthropic' })).setting);
  expect(textOf(await step())).toBe('Hi');
});

it.each(['anthropic', 'openai'])('takes hidden reasoning on %s for a sign of life', async (wire) => {
  const { setting } = await startModel(() => ({ reasoning: '', text: afterPause(600) }), { wire });
  const { step } = await connect(setting, { limits: { modelFirstOutputMs: 500 } });
  expect(textOf(await step())).toBe('42');
});

describe("a caller's own model", () => {
  it("is treated by its vendor's rules, and its errors are classified", async () => {
    const answers = [
      { reasoning: '', calls: [{ name: 'refund', input: {} }] },
      'Done.',
      { status: 400, body: 'prompt is too long' },
    ];
    const { setting, refusals } = await startModel((_, index) => answers[index], { wire: 'anthropic' });
    const model = createAnthropic({ baseURL: `${setting.baseUrl}/v1`, apiKey: setting.apiKey })('claude-opus-5-5');
    const { step, models } = await connect({ model, label: 'Opus' });
    const first = await step({ tools: [tool('refund')] });
    expect(textOf(await step({ messages: [user('hi'), answered(first)] }))).toBe('Done.');
    await expect(step()).rejects.toMatchObject({ code: 'context_overflow' });
    expect(models).toMatchObject([{ id: 'anthropic/claude-opus-5-5', label: 'Opus' }]);
    expect(refusals).toEqual([]);
  });

  it.each([
    ['v3', 'aGk='],
    ['v4', { type: 'data', data: 'aGk=' }],
  ])('is given an image in the form of specification %s', async (specificationVersion, data) => {
    const doStream = vi.fn(async () => ({
      stream: ReadableStream.from([
        { type: 'text-delta', id: '0', delta: 'Hi' },
        { type: 'finish', ...detailed },
      ]),
    }));
    const { step } = await connect({ specificationVersion, provider: 'acme.chat', modelId: 'one', doStream });
    await step({ messages: [{ ...user('hi'), images: [{ mediaType: 'image/png', data: 'aGk=' }] }] });
    expect(doStream.mock.calls[0][0].prompt[1].content[0]).toEqual({ type: 'file', mediaType: 'image/png', data });
  });

  const detailed = {
    finishReason: { unified: 'tool-calls' },
    usage: { inputTokens: { total: 9, cacheRead: 4 }, outputTokens: { total: 2 } },
  };

  it.each([
    ['v2', { finishReason: 'tool-calls', usage: { inputTokens: 9, outputTokens: 2, cachedInputTokens: 4 } }],
    ['v3', detailed],
    ['v4', detailed],
  ])('may follow specification %s', async (specificationVersion, finish) => {
    const parts = [
      { type: 'text-delta', id: '0', delta: 'Hi' },
      { type: 'tool-call', toolCallId: 'a', toolName: 'search', input: '{}', providerExecuted: true },
      { type: 'tool-call', toolCallId: 'b', toolName: 'refund', input: '{"id":1}' },
      { type: 'finish', ...finish },
    ];
    const doStream = async () => ({ stream: ReadableStream.from(parts) });
    const reply = await (
      await connect({ specificationVersion, provider: 'acme.chat', modelId: 'one', doStream })
    ).step();
    expect(reply).toMatchObject({
      model: { id: 'acme/one' },
      usage: { promptTokens: 9, completionTokens: 2, cachedTokens: 4 },
    });
    expect([textOf(reply), callsOf(reply)]).toEqual(['Hi', [{ name: 'refund', input: { id: 1 } }]]);
  });
});
