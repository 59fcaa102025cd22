import { Agent } from 'undici';
import { onTestFinished } from 'vitest';
import { runStep } from '../../../src/models/failover.ts';
import { createModel } from '../../../src/models/index.ts';
import { modelSettingSchema } from '../../../src/models/settings.ts';

export const user = (text) => ({ role: 'user', parts: [{ type: 'text', text }] });

export const tool = (name, inputSchema = { type: 'object' }) => ({ name, description: `Does ${name}.`, inputSchema });

export const textOf = (reply) => reply.parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('');

export const callsOf = (reply) =>
  reply.parts.filter((part) => part.type === 'call').map(({ type: _type, providerData: _data, ...call }) => call);

let calls = 0;

/** A reply as it comes back from storage, with each call answered. */
export function answered(reply, result = { text: 'done', isError: false }) {
  const parts = reply.parts.map((part) => (part.type === 'call' ? { ...part, id: `call_${++calls}`, result } : part));
  return JSON.parse(JSON.stringify({ role: 'assistant', model: reply.model.id, parts }));
}

/** Makes models from settings, and runs steps on them as the loop does, recording what the loop would see. */
export async function connect(settings, { env = {}, limits = {} } = {}) {
  const dispatcher = new Agent();
  onTestFinished(() => dispatcher.destroy());
  const logs = [];
  const record = (fields, message) => logs.push({ ...fields, message });
  const log = { debug: record, info: record, warn: record, error: record };
  const models = await Promise.all(
    [settings].flat().map((setting) => createModel(modelSettingSchema.parse(setting), { env, dispatcher, log })),
  );
  const seen = { text: '', reasoning: '', switches: [] };

  const step = ({ onDelta = undefined, ...request } = {}) =>
    runStep(
      models,
      {
        instructions: 'Be brief.',
        messages: [user('hi')],
        tools: [],
        thinking: true,
        cacheKey: 'tenant',
        signal: new AbortController().signal,
        ...request,
      },
      {
        onDelta(type, delta) {
          seen[type] += delta;
          onDelta?.(type, delta);
        },
        onSwitch: (from, to) => seen.switches.push([from.id, to.id]),
        limits: { modelFirstOutputMs: 20_000, modelSilenceMs: 20_000, ...limits },
        log,
      },
    );
  return { models, step, seen, logs };
}

/** An answer of exactly these events. Objects are sent as JSON. */
export function events(...chunks) {
  const frames = chunks.map((chunk) => `data: ${typeof chunk === 'string' ? chunk : JSON.stringify(chunk)}\n\n`);
  return rawBody(frames.join(''));
}

export function rawBody(body, contentType = 'text/event-stream') {
  return { raw: (response) => response.writeHead(200, { 'content-type': contentType }).end(body) };
}

/** Deltas that stop coming without an end. */
export async function* thenSilence(...deltas) {
  yield* deltas;
  await new Promise(() => {});
}
