import type { z } from 'zod';

/** Splits a list at commas or line ends, and drops quotes around its items and brackets around the whole. */
export const listOf = (text: string): string[] =>
  text
    .replace(/^\[(.*)\]$/s, '$1')
    .split(/[,\n]/)
    .map((item) => item.replace(/^[\s"']+|[\s"']+$/g, ''))
    .filter(Boolean);

const FROM_TEXT: Record<string, (text: string) => unknown> = {
  // "1.000" is left as text, since in much of the world it is a thousand.
  number: (text) => (/^(?![1-9]\d*\.\d{3}$)\d+(\.\d+)?$/.test(text) ? Number(text) : undefined),
  boolean: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
  array: listOf,
};

type Branch = Record<PropertyKey, unknown>;

/** Converts the text at a path. Returns a copy, since the settings may be the caller's own objects. */
function convertAt(value: unknown, [key, ...rest]: PropertyKey[], convert: (text: string) => unknown): unknown {
  if (key === undefined) return (typeof value === 'string' ? convert(value.trim()) : undefined) ?? value;
  if (typeof value !== 'object' || value === null) return value;
  const changed = { [key]: convertAt((value as Branch)[key], rest, convert) };
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, changed);
}

/** Variables hold only text. Where the schema wants a number, a boolean or a list, this reads the text as one. */
export function withTextConverted(schema: z.ZodType, settings: unknown): unknown {
  return (schema.safeParse(settings).error?.issues ?? []).reduce((converted, issue) => {
    const convert = issue.code === 'invalid_type' && FROM_TEXT[issue.expected];
    return convert ? convertAt(converted, issue.path, convert) : converted;
  }, settings);
}
