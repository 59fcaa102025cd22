import { z } from 'zod';

const ID = 'must be openai/<name> or compatible/<name>, such as openai/text-embedding-3-small';
const nonBlank = z.string().trim().min(1);

const settingObject = z.strictObject({
  id: z
    .string(ID)
    .trim()
    .regex(/^(openai|compatible)\/\s*\S/i, ID),
  baseUrl: nonBlank.optional(),
  apiKey: nonBlank.optional(),
  /** Some models, such as E5, expect these prefixes at the start of a text. */
  queryPrefix: z.string().default(''),
  toolPrefix: z.string().default(''),
  timeoutMs: z.int().positive().max(600_000).default(2_000),
  /** How long an endpoint is skipped after it fails. */
  skipMs: z.int().positive().default(30_000),
  cacheBytes: z
    .int()
    .positive()
    .default(256 * 1024 * 1024),
});

export const embeddingSettingSchema = z.preprocess(
  (value: string | z.input<typeof settingObject>) => (typeof value === 'string' ? { id: value } : value),
  settingObject,
);

export type EmbeddingSetting = z.output<typeof settingObject>;
