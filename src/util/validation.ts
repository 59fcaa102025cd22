import { z } from 'zod';
import { type ErrorCode, TurnpikeError } from './errors.ts';
import { plainIssue } from './plain-issues.ts';
import { cut } from './text.ts';

/**
 * Each reported issue takes memory, so validation of a large value stops at the first. This option is internal to zod,
 * whose public `validate` returns neither the output nor the issue, so a test pins it.
 */
const UNTIL_FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };
const FULLY_EXPLAINED_VALUES = 1000;

function hasMoreValuesThan(max: number, value: unknown): boolean {
  const seen = [value];
  for (const item of seen) {
    const members = typeof item === 'object' && item !== null ? Object.values(item) : [];
    if (seen.length + members.length > max) return true;
    seen.push(...members);
  }
  return false;
}

/** Parses outside data, or refuses it with a message that names each wrong field. */
export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  code: ErrorCode = 'invalid_request',
  nameOf: (path: PropertyKey[]) => string = z.core.toDotPath,
  explain: z.core.$ZodErrorMap = plainIssue,
): z.output<Schema> {
  const parsed = schema.safeParse(value, UNTIL_FIRST_FAULT);
  if (parsed.success) return parsed.data;
  const isSmall = !hasMoreValuesThan(FULLY_EXPLAINED_VALUES, value);
  const { issues } = (isSmall && schema.safeParse(value, { error: explain }).error) || parsed.error;
  const problems = issues.slice(0, 5).map(({ path, message }) => {
    const name = nameOf(path);
    return cut(name ? `${name}: ${message}` : message, 400);
  });
  throw new TurnpikeError(code, problems.join('; '));
}

/** A zod error option that quotes the value. Never use it for a value that may be secret. */
export const found = (rule: string) => ({
  error: ({ input }: { input?: unknown }) => `${rule}; found ${JSON.stringify(input)}`,
});

/** A string that both databases can store and index unchanged. */
export function identifier(maxBytes: number): z.ZodString {
  return z
    .string()
    .refine((text) => text.trim() !== '', 'must not be blank')
    .refine((text) => Buffer.byteLength(text) <= maxBytes, `must be at most ${maxBytes} bytes`)
    .refine((text) => !/[\0\p{Cs}]/u.test(text), 'must be valid Unicode without NUL');
}

/** An optional field in which null and blank text also mean absent, as many clients send them. */
export function orAbsent<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess(
    (value) => (value === null || (typeof value === 'string' && value.trim() === '') ? undefined : value),
    schema.optional(),
  );
}

/** PHP encodes an empty object as `[]`. */
export function emptyListAsObject(value: unknown): unknown {
  return Array.isArray(value) && value.length === 0 ? {} : value;
}

export const httpUrlSchema = z
  .string()
  .trim()
  .refine(
    (text) => /^https?:\/\/[^\s\p{Cc}]+$/iu.test(text) && URL.canParse(text),
    'must be a URL that starts with http:// or https:// and has no spaces',
  )
  .refine((text) => Buffer.byteLength(text) <= 2048, 'must be at most 2048 bytes');

export const bearerTokenSchema = z
  .string()
  .trim()
  .regex(/^[\x20-\x7e]{1,8192}$/, 'must be 1 to 8192 printable ASCII characters, since it is sent in a header');

/** One line of outside text for display. It has no control characters that could hide or reorder the text around it. */
export function lineSchema(maxChars: number): z.ZodString {
  return z
    .string()
    .trim()
    .min(1)
    .max(maxChars)
    .regex(/^[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]*$/u, 'must be one line without control characters');
}

export const secretSchema = z
  .string()
  .trim()
  .min(32, 'must have at least 32 characters; "openssl rand -hex 32" makes a good one');
