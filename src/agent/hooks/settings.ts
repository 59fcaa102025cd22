import { z } from 'zod';
import type { Hooks } from './types.ts';

const hook = z.custom((run) => typeof run === 'function', 'must be a function, which only code can give').optional();

/** Strict, since a misspelt hook would silently drop a check. */
export const hooksSchema = z.strictObject({
  beforeModel: hook,
  beforeTool: hook,
  afterTool: hook,
  afterTurn: hook,
} satisfies Record<keyof Hooks, z.ZodType>) as z.ZodType<Hooks, Hooks>;
