import { expect, it } from 'vitest';
import { startModel } from '../../../test/support/model.ts';
import { connect, textOf } from '../../../test/support/models/step.ts';

const refuse = (message) => ({ status: 400, body: { error: { message } } });

/** Runs three steps on a model that refuses some bodies, and returns every body that was sent. */
async function bodiesOf(wire, name, thinking, refusalOf) {
  const respond = ({ body }, index) => (refusalOf(body, index) ? refuse(refusalOf(body, index)) : 'Hi');
  const { setting, requests } = await startModel(respond, { wire, name });
  const { step } = await connect(setting);
  for (let count = 0; count < 3; count++) expect(textOf(await step({ thinking }))).toBe('Hi');
  return requests.map(({ body }) => body);
}

it('learns once that a Claude cannot stop thinking, and asks it for low effort', async () => {
  const message = '"thinking.type.disabled" is not supported for this model.';
  const bodies = await bodiesOf('anthropic', 'claude-sonnet-5-6', false, (body) => body.thinking && message);
  expect(bodies.map((body) => body.output_config?.effort)).toEqual([undefined, 'low', 'low', 'low']);
});

it('keeps thinking when only its binding is refused', async () => {
  const refusalOf = (body) => body.thinking?.block_binding && 'thinking.block_binding: Extra inputs are not permitted';
  const bodies = await bodiesOf('anthropic', 'claude-sonnet-5-5', true, refusalOf);
  expect(bodies.slice(1).map(({ thinking }) => thinking)).toEqual(
    Array(3).fill({ type: 'adaptive', display: 'summarized' }),
  );
});

it.each([
  ['openai', 'gpt-5.4', (body) => body.reasoning?.effort === 'none' && "Unsupported value for 'reasoning.effort'."],
  ['google', 'gemini-3-pro', (body) => body.generationConfig.thinkingConfig && 'Thinking level is not supported.'],
  ['openai', 'gpt-6.1-sol', (body) => /breakpoint/.test(JSON.stringify(body)) && 'Unknown: prompt_cache_breakpoint'],
])('is refused only once by %s/%s', async (wire, name, refusalOf) => {
  expect(await bodiesOf(wire, name, false, refusalOf)).toHaveLength(4);
});

it("learns nothing from a refusal of one chat's history", async () => {
  const message = 'messages.1.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`';
  const bodies = await bodiesOf('anthropic', 'claude-opus-4-6', true, (_body, index) => index === 0 && message);
  expect(bodies.map(({ thinking }) => thinking?.type)).toEqual(['adaptive', undefined, 'adaptive', 'adaptive']);
});

it('learns nothing from a request that fails on any terms', async () => {
  let answer = refuse('The tool "thinking" is not allowed.');
  const { setting, requests } = await startModel(() => answer, { wire: 'anthropic' });
  const { step } = await connect(setting);
  await expect(step()).rejects.toMatchObject({ code: 'llm_error' });
  answer = 'Hi';
  await step();
  expect(requests.at(-1).body.thinking).toEqual(requests[0].body.thinking);
});
