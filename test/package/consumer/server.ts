import { createTurnpike, defineTool } from 'turnpike';
import { z } from 'zod';

export * as app from 'turnpike/app';
export * as client from 'turnpike/client';
export * as host from 'turnpike/host';

const double = defineTool({
  name: 'double',
  description: 'Doubles a number.',
  inputSchema: z.object({ value: z.number() }),
  run: ({ value }) => value * 2,
});

export const start = () => createTurnpike({ models: ['openai/gpt-5'], tools: [double] });

// @ts-expect-error The settings have types.
export const startWrongly = () => createTurnpike({ limits: { steps: 'many' } });
