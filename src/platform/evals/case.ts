// A test of the assistant, as `turnpike eval` reads it and as a conversation is saved.
import { z } from 'zod';
import { newArticleSchema } from '../../tools/knowledge/article.ts';
import { localeSchema, timezoneSchema } from '../../util/locale.ts';
import { instructionsSchema } from '../identity/tenants.ts';

const name = z.string().trim().min(1);
const jsonObject = z.record(z.string(), z.json());
const text = z.string();
const oneOrMany = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(schema));

function isRegExp(source: string): boolean {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}

export const patternSchema = z.strictObject({ matches: z.string().refine(isRegExp, 'must be a regular expression') });
const words = z.union([text.min(1), patternSchema], 'must be text, or { matches: a regular expression }');

const toolSchema = z.strictObject({
  name,
  title: z.string().optional(),
  description: z.string().default(''),
  inputSchema: jsonObject.optional(),
  readOnly: z.boolean().optional(),
  openWorld: z.boolean().optional(),
  alwaysAsks: z.boolean().optional(),
  results: z.enum(['trusted', 'untrusted']).optional(),
  /** As a rule names it. */
  source: z
    .string()
    .regex(/^[a-z]+(:\w+)?$/, 'must be as in a rule, such as host or app:<slug>')
    .default('host'),
});

const recordingSchema = z
  .strictObject({
    tool: name,
    arguments: jsonObject.optional(),
    result: z.json().optional(),
    error: z.string().optional(),
    /** With `error`: no answer came, so a write may have happened. */
    unknown: z.boolean().optional(),
  })
  .refine(({ result, error }) => (result === undefined) !== (error === undefined), 'needs a result or an error');

const userMessageSchema = z.strictObject({
  user: text,
  page: z.json().optional(),
  files: z.array(z.strictObject({ name, text: z.string() })).optional(),
});

/** A step of an earlier answer, which is replayed and not asked of a model. */
const stepSchema = z.strictObject({
  assistant: text,
  calls: z.array(z.strictObject({ tool: name, arguments: jsonObject.default({}) })).optional(),
});

const messageSchema = z.union(
  [text.transform((user): z.output<typeof userMessageSchema> => ({ user })), userMessageSchema, stepSchema],
  'must be text, { user, page?, files? } or { assistant, calls? }. Put text that has a colon in quotes',
);

const expectedCallSchema = z.preprocess(
  (given) => (typeof given === 'string' ? { tool: given } : given),
  z.strictObject({ tool: name, arguments: jsonObject.optional(), times: z.int().min(0).optional() }),
);

const expectationsSchema = z
  .strictObject({
    calls: oneOrMany(expectedCallSchema),
    noCalls: oneOrMany(name),
    cards: oneOrMany(name),
    citations: oneOrMany(words),
    says: oneOrMany(words),
    doesNotSay: oneOrMany(words),
    differsFrom: z.string(),
    maxSteps: z.int().positive(),
    maxCostUsd: z.number().min(0),
    rubric: name,
  })
  .partial()
  .refine((given) => Object.keys(given).length > 0, 'must say what has to hold');

export const caseSchema = z.strictObject({
  name: text,
  visitor: z
    .strictObject({
      role: z.enum(['owner', 'staff']),
      name: z.string(),
      instructions: z.string().max(8_000),
      policy: name,
      timezone: timezoneSchema,
      locale: localeSchema,
      notes: z.array(z.string()),
    })
    .partial()
    .default({}),
  tenantInstructions: instructionsSchema.optional(),
  serverInstructions: z.string().optional(),
  time: z.iso.datetime({ offset: true, error: 'must be a time such as 2027-03-01T09:00:00Z' }).optional(),
  messages: oneOrMany(messageSchema).refine(
    (messages) => [messages[0], messages.at(-1)].every((message) => message && 'user' in message),
    "must start and end with the user's message",
  ),
  decisions: z
    .record(name, oneOrMany(z.enum(['approve', 'deny', 'approve_for_chat', 'always_allow', 'ignore'])))
    .default({}),
  expect: expectationsSchema,
  recordings: z.array(recordingSchema).default([]),
  knowledge: z.array(newArticleSchema).default([]),
  tools: z.array(toolSchema).default([]),
});

export type Case = z.output<typeof caseSchema>;
export type CaseInput = z.input<typeof caseSchema>;
export type CaseTool = z.output<typeof toolSchema>;
export type Recording = z.output<typeof recordingSchema>;
export type UserMessage = z.output<typeof userMessageSchema>;
export type ReplayedStep = z.output<typeof stepSchema>;
export type Words = z.output<typeof words>;
