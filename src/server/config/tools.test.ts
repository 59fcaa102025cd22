import { expect, it } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { resolveSettings } from './load.ts';

const toolWith = (fields) => ({ name: 'refund', description: 'Refunds an order.', run() {}, ...fields });
const load = (tool) => resolveSettings({ models: ['openai/gpt-5'], tools: [tool] }, {}).tools[0];

it.each([
  ['tools[0].inputSchema: must be a JSON Schema or come from zod 4', { inputSchema: z3.object({ id: z3.number() }) }],
  ['not from zod 3 or zod/mini', { inputSchema: mini.object({ id: mini.number() }) }],
  ['wrap these fields in z.object()', { inputSchema: { id: z.number() } }],
  ['tools[0].inputSchema: Date cannot', { inputSchema: z.object({ on: z.date() }) }],
  ['no setting "parameters". The settings here are name, title, description, inputSchema', { parameters: {} }],
  ['Did you mean "alwaysAsks"?', { alwaysAsk: true }],
  ['tools[0].run: must be a function', { run: undefined }],
])('refuses a tool that would lose its arguments or a check: %s', (message, fields) => {
  expect(() => load(toolWith(fields))).toThrow(message);
});

it('takes a zod schema, a JSON Schema or none', () => {
  const schema = z.object({ id: z.int() });
  for (const inputSchema of [schema, z.toJSONSchema(schema), { type: 'object' }, undefined]) {
    const tool = toolWith({ inputSchema });
    expect(load(tool)).toBe(tool);
  }
});
