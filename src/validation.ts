import { z } from 'zod';
import { type ErrorCode, TurnpikeError } from './errors.ts';
import { cut } from './text.ts';

/** Parses outside data, or refuses it with a message that names each wrong field. */
export function parseOrRefuse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  code: ErrorCode = 'invalid_request',
  nameOf: (path: PropertyKey[]) => string = z.core.toDotPath,
): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.slice(0, 5).map(({ path, message }) => {
    const name = nameOf(path);
    return cut(name ? `${name}: ${message}` : message, 400);
  });
  throw new TurnpikeError(code, problems.join('; '));
}

/** Text that a database column and an index hold unchanged. */
export function identifier(maxBytes: number): z.ZodString {
  return z
    .string()
    .refine((text) => text.trim() !== '', 'must not be blank')
    .refine((text) => Buffer.byteLength(text) <= maxBytes, `must be at most ${maxBytes} bytes`)
    .refine((text) => !/[\0\p{Cs}]/u.test(text), 'must be valid Unicode without NUL');
}

/** Clients say "nothing" with null or blank text as often as by leaving a field out. */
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
