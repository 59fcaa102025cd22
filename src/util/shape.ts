// Describes values and schemas in TypeScript's notation, which models read well and which is short.
import { isObject, type Json, type JsonObject } from './json.ts';
import { resolvePointer } from './json-schema.ts';
import { cut } from './text.ts';

const MAX_DEPTH = 5;
const MAX_MEMBERS = 30;
const MAX_CHARS = 600;
/** A list's shape is that of this many of its items. */
const SAMPLED_ITEMS = 20;
/** A schema's references can make its shape grow without bound, so only this many subschemas are visited. */
const MAX_SUBSCHEMAS = 200;

const bounded = (shape: string) => (shape.length > MAX_CHARS ? `${cut(shape, MAX_CHARS)}…` : shape);
const keyText = (key: string) => (/^[\w$]+$/.test(key) ? key : JSON.stringify(key));
const listOf = (item: string) => (/^[^{]*\|/.test(item) ? `(${item})[]` : `${item}[]`);

function objectOf(keys: string[], shapeAt: (key: string) => string): string {
  const members = keys.slice(0, MAX_MEMBERS).map((key) => `${keyText(key)}: ${shapeAt(key)}`);
  return `{${[...members, ...(keys.length > MAX_MEMBERS ? ['…'] : [])].join(', ')}}`;
}

/** One shape for values that stand in the same place. */
function shapeOfAll(values: Json[], depth: number): string {
  const [lists, objects] = [values.filter((value) => Array.isArray(value)), values.filter(isObject)];
  const shapes = new Set(
    values.flatMap((value) => (value === null ? 'null' : typeof value === 'object' ? [] : typeof value)) as string[],
  );
  if (depth === MAX_DEPTH && lists.length + objects.length > 0) return '…';
  if (lists.length > 0) {
    const items = lists.flatMap((list) => list.slice(0, SAMPLED_ITEMS)).slice(0, SAMPLED_ITEMS);
    shapes.add(listOf(shapeOfAll(items, depth + 1)) + (values.length === 1 ? ` (${lists[0]?.length} items)` : ''));
  }
  if (objects.length > 0) {
    const membersAt = (key: string) =>
      objects.flatMap((object) => (Object.hasOwn(object, key) ? [object[key] as Json] : []));
    shapes.add(objectOf([...new Set(objects.flatMap(Object.keys))], (key) => shapeOfAll(membersAt(key), depth + 1)));
  }
  return [...shapes].join(' | ') || 'unknown';
}

export const shapeOfValue = (value: Json): string => bounded(shapeOfAll([value], 0));

export function shapeOfSchema(root: JsonObject): string {
  let visits = 0;
  function shapeOf(schema: Json | undefined): string {
    if (!isObject(schema) || ++visits > MAX_SUBSCHEMAS) return 'unknown';
    const { $ref, type, properties, items, anyOf = schema.oneOf } = schema;
    if (typeof $ref === 'string') return shapeOf(resolvePointer(root, $ref));
    if (Array.isArray(anyOf)) return anyOf.slice(0, MAX_MEMBERS).map(shapeOf).join(' | ');
    if (isObject(properties)) return objectOf(Object.keys(properties), (key) => shapeOf(properties[key]));
    if (items) return listOf(shapeOf(items));
    const types = [type].flat().filter((name) => typeof name === 'string');
    return types.map((name) => (name === 'integer' ? 'number' : name)).join(' | ') || 'unknown';
  }
  return bounded(shapeOf(root));
}
