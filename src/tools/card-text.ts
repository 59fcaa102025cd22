import type { Label } from '../protocol/calls.ts';
import { isObject, type Json, type JsonObject } from '../util/json.ts';
import { itemsOf, memberOf, targetOf } from '../util/json-schema.ts';
import { cut, readable } from '../util/text.ts';
import { label as plainLine } from './definition.ts';

const TITLE_CHARS = 60;
const QUOTED_CHARS = 80;
const SUMMARY_CHARS = 600;
/** Bounds the work and what is stored. Values past it are shown as they are. */
const MAX_LABELS = 200;
const MAX_VARIANTS = 300;

const DATE = /^\d{4}-\d\d-\d\d$/;
/** A time with no offset, or with a fraction of a second, cannot be put in words without a guess or a loss. */
const DATE_TIME = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d(?::(\d\d)(?:\.0+)?)?(?:Z|[+-]\d\d:\d\d)$/;

export interface Reader {
  locale?: string;
  timezone?: string;
}

/** A schema, with what it refers to and its alternatives. */
function variantsOf(schema: Json | undefined, root: JsonObject): JsonObject[] {
  const found = new Set([schema].filter(isObject));
  for (const part of found) {
    const more = [targetOf(part, root), ...[part.allOf, part.anyOf, part.oneOf].flatMap(itemsOf)].filter(isObject);
    for (const variant of more) if (found.size < MAX_VARIANTS) found.add(variant);
  }
  return [...found];
}

/** `Date` turns 31 February into a day in March. */
const isRealDate = (text = '') => DATE.test(text) && new Date(text).toJSON()?.startsWith(text);

function inWords(value: Json, variants: JsonObject[], { locale = 'en', timezone = 'UTC' }: Reader): string | undefined {
  const choice = plainLine(variants.find((variant) => variant.const === value)?.title, TITLE_CHARS);
  if (choice) return choice;
  const currency = variants.find((variant) => variant['x-currency'])?.['x-currency'];
  if (typeof value === 'number' && typeof currency === 'string' && /^[a-z]{3}$/i.test(currency)) {
    return value.toLocaleString(locale, { style: 'currency', currency, maximumFractionDigits: 20 });
  }
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value !== 'string') return undefined;
  const format = variants.find((variant) => variant.format)?.format;
  const date = new Date(value);
  if (format === 'date' && isRealDate(value))
    return date.toLocaleDateString(locale, { dateStyle: 'long', timeZone: 'UTC' });
  const [, day, seconds] = (format === 'date-time' && DATE_TIME.exec(value)) || [];
  if (!isRealDate(day) || Number.isNaN(date.getTime())) return undefined;
  return date.toLocaleString(locale, {
    ...{ year: 'numeric', month: 'long', day: 'numeric', hour: 'numeric', minute: '2-digit' },
    second: Number(seconds) ? '2-digit' : undefined,
    timeZone: timezone,
    timeZoneName: 'short',
  });
}

/**
 * Titles and values in words. A nested name that the schema lacks may be data, such as a key of a map, and is left alone.
 * So is an argument that the schema lacks, if in words it would pass for another.
 */
export function labelsFor(root: JsonObject, input: JsonObject, reader: Reader): Record<string, Label> {
  let room = MAX_LABELS;
  function fieldsOf(value: JsonObject | Json[], variants: JsonObject[]): Record<string, Label> {
    const isList = Array.isArray(value);
    const labels = Object.entries(value).flatMap(([name, field]): [string, Label][] => {
      if (room-- <= 0) return [];
      const schema = variants
        .map((variant) => (isList ? variant.items : memberOf(variant.properties, name)))
        .find(isObject);
      if (!schema) return [];
      const own = variantsOf(schema, root);
      // The title of a schema that is referred to names a type, and not this argument.
      const title = isList ? undefined : plainLine(schema.title, TITLE_CHARS) || readable(name);
      if (typeof field === 'object' && field) return [[name, { title, fields: fieldsOf(field, own) }]];
      // Intl writes narrow spaces and direction marks, which a card would flag as hidden characters.
      return [[name, { title, text: plainLine(inWords(field, own, reader), QUOTED_CHARS) || undefined }]];
    });
    return Object.fromEntries(labels);
  }
  const declared = fieldsOf(input, variantsOf(root, root));
  const names = Object.keys(input).slice(0, MAX_LABELS);
  const titles = names.map((name) => (Object.hasOwn(declared, name) && declared[name]?.title) || readable(name));
  const isUnique = (title?: string) => titles.filter((other) => other === title).length === 1;
  const plain = names.flatMap((name, index) =>
    isUnique(titles[index]) && titles[index] !== name ? [[name, { title: titles[index] }]] : [],
  );
  return { ...Object.fromEntries(plain), ...declared };
}

/** The model chose the value, so text stands in quotes, where it cannot pass for the tool's own words. */
function valueAt(path: string, input: JsonObject, labels: Record<string, Label>): string | undefined {
  let value: Json | undefined = input;
  let label: Label | undefined = { fields: labels };
  for (const name of path.split('.')) {
    value = memberOf(value, name);
    label = label?.fields?.[name];
  }
  if (value === undefined || value === null) return undefined;
  if (label?.text) return label.text;
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  const whole = (typeof value === 'string' ? value : JSON.stringify(value)).replace(/["“”]/g, "'");
  return `“${plainLine(whole, QUOTED_CHARS)}${whole.length > QUOTED_CHARS ? '…' : ''}”`;
}

/** Fills in a tool's sentences. One that names an argument which the call lacks is left out. */
export function summaryOf(sentences: readonly string[], input: JsonObject, labels: Record<string, Label>): string {
  const filled = sentences.flatMap((sentence) => {
    let isWhole = true;
    const text = sentence.replace(/\{([^{}]+)\}/g, (_placeholder, path: string) => {
      const value = valueAt(path.trim(), input, labels);
      isWhole &&= value !== undefined;
      return value ?? '';
    });
    return isWhole ? text : [];
  });
  const summary = filled.join(' ');
  return summary.length > SUMMARY_CHARS ? `${cut(summary, SUMMARY_CHARS)}…` : summary;
}
