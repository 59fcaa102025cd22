import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startModel } from '../../../test/support/model.ts';
import { connect, tool } from '../../../test/support/models/step.ts';
import { Shortcut } from './shortcut.ts';

/** Plays a package that turns each event into a part, at once unless it `lags`. */
async function pass(events, lags) {
  const shortcut = new Shortcut(({ block, text }) => (block ? { block, text } : undefined));
  const [forwarded, read] = [[], []];
  const reader = ({ id, delta }) => read.push(`${id}${delta}`);
  const deliver = ({ block, text }) => {
    const part = { type: 'text-delta', id: block ?? '-', delta: text };
    reader(part);
    shortcut.onPackagePart(part, reader);
  };
  async function* response() {
    yield Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  }
  const chunks = shortcut.filter(response())[Symbol.asyncIterator]();
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    const batch = next.value.toString().match(/{.*}/g).map(JSON.parse);
    forwarded.push(...batch);
    if (!lags) batch.forEach(deliver);
  }
  if (lags) forwarded.forEach(deliver);
  return { forwarded: forwarded.map(({ text }) => text).join(''), read: read.join(' ') };
}

const EVENTS = [...'aaa-aabb'].map((block, index) => ({ text: `${index}`, ...(block !== '-' && { block }) }));
const IN_ORDER = 'a0 a1 a2 -3 a4 a5 b6 b7';

it('gives the package only the first delta of each run', async () => {
  expect(await pass(EVENTS, false)).toEqual({ forwarded: '0346', read: IN_ORDER });
});

it('lets nothing overtake a package that lags', async () => {
  expect(await pass(EVENTS, true)).toEqual({ forwarded: '01234567', read: IN_ORDER });
});

/** A model that the caller builds takes no shortcut: its package reads every event. */
const OWN_MODELS = {
  anthropic: ({ baseUrl, apiKey }, name) => createAnthropic({ baseURL: `${baseUrl}/v1`, apiKey })(name),
  openai: ({ baseUrl, apiKey }, name) => createOpenAI({ baseURL: baseUrl, apiKey }).responses(name),
  google: ({ baseUrl, apiKey }, name) => createGoogleGenerativeAI({ baseURL: `${baseUrl}/v1beta`, apiKey })(name),
};

async function outputOf(setting) {
  const deltas = [];
  const { step } = await connect(setting);
  const { parts, finish, usage } = await step({ tools: [tool('refund')], onDelta: (...delta) => deltas.push(delta) });
  // The mocks make new ids and signatures for each reply.
  return JSON.parse(JSON.stringify({ deltas, parts, finish, usage }).replace(/[0-9a-f]{24,}/g, ''));
}

describe.each(Object.keys(OWN_MODELS))('with the real %s package', (wire) => {
  const text = ['Hé', 'la', 'la', '\n\n', '"📦"', ' ', 'data: end'];
  const reasoning = ['Let', ' me', ' me', '\nthink'];

  it.each([
    ['text', { text }, ['Hé']],
    ['reasoning, text and a call', { reasoning, text, calls: [{ name: 'refund', input: { id: 1 } }] }, ['Let', 'Hé']],
  ])('takes the shortcut for %s, with the same output as without it', async (_kind, reply, firstDeltas) => {
    const { setting } = await startModel(() => reply, { wire });
    const expected = await outputOf(OWN_MODELS[wire](setting, setting.id.split('/')[1]));
    const fromPackage = vi.spyOn(Shortcut.prototype, 'onPackagePart');
    onTestFinished(() => fromPackage.mockRestore());

    expect(await outputOf(setting)).toEqual(expected);
    expect(expected.deltas.map(([, delta]) => delta)).toEqual([reply.reasoning ?? [], text].flat());
    const parts = fromPackage.mock.calls.map(([part]) => part);
    const deltas = parts.filter((part) => part.type === 'text-delta' || part.type === 'reasoning-delta');
    expect(deltas.map(({ delta }) => delta).filter(Boolean)).toEqual(firstDeltas);
  });
});
