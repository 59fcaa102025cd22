import { isObject, type Json, type JsonObject, parseJson } from '../../util/json.ts';
import { itemsOf, mapMembers } from '../../util/json-schema.ts';

/** Records a repair of the current schema. */
export type Repair = (what: string) => void;

const TYPE_NAMES = new Map(
  [
    'string str text',
    'integer int long int32 int64',
    'number float double decimal',
    'boolean bool',
    'object dict map hash',
    'array list tuple set',
    'null none nonetype',
  ].flatMap((line) => line.split(' ').map((alias, _index, [name = alias]) => [alias, name] as const)),
);

/** Returns the standard form of a keyword's value, or `undefined` if the value makes no sense. */
type Reader = (value: Json) => Json | undefined;

const parsed = (value: Json) => (typeof value === 'string' ? parseJson(value) : value);
const text: Reader = (value) => (typeof value === 'string' ? value : undefined);
const flag: Reader = (value) => (typeof parsed(value) === 'boolean' ? parsed(value) : undefined);
const numberThat = (accepts: (value: number) => boolean): Reader => {
  return (value) => {
    const number = parsed(value);
    return typeof number === 'number' && Number.isFinite(number) && accepts(number) ? number : undefined;
  };
};
/** PHP writes a list with gaps as an object. */
const list = (value: Json) => (typeof value === 'object' ? itemsOf(value) : [value]);
const names = (value: Json) => [...new Set(list(value).filter((name) => typeof name === 'string'))];

const READERS = new Map<string, Reader>([
  ...readers('title description format pattern $comment', text),
  ...readers('uniqueItems deprecated readOnly writeOnly', flag),
  ...readers('minimum maximum exclusiveMinimum exclusiveMaximum', numberThat(Number.isFinite)),
  ...readers(
    'minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
    numberThat((count) => Number.isInteger(count) && count >= 0),
  ),
  ['multipleOf', numberThat((factor) => factor > 0)],
  ['type', readType],
  ['examples', list],
  ['enum', (value) => (itemsOf(value).length > 0 ? itemsOf(value) : undefined)],
  ['required', (value) => (typeof value === 'boolean' ? undefined : names(value))],
  ['dependentRequired', (value) => (isObject(value) ? mapMembers(value, names) : undefined)],
]);

function readers(keywords: string, reader: Reader): [string, Reader][] {
  return keywords.split(' ').map((keyword) => [keyword, reader]);
}

/** Also reads other languages' names for types, such as `STRING` and `list[str]`. */
export function readType(value: Json): string | string[] | undefined {
  const types = new Set<string>();
  for (const given of list(value ?? 'null')) {
    const name = given === null ? 'null' : typeof given === 'string' && given.split('[', 1)[0];
    const type = name && TYPE_NAMES.get(name.trim().toLowerCase());
    if (!type) return undefined;
    types.add(type);
  }
  return Array.isArray(value) && types.size > 0 ? [...types] : [...types][0];
}

/** Rewrites a schema's own keywords as JSON Schema 2020-12. Its subschemas are not changed. */
export function standardForm(given: JsonObject, repair: Repair): JsonObject {
  const members = Object.entries(given).filter(([key, value]) => value !== null || /^(const|default)$/.test(key));
  if (members.length < Object.keys(given).length) repair('A keyword was null and is left out. Omit it');
  const schema = Object.fromEntries(members);
  upgradeBounds(schema, repair);
  upgradeTuple(schema, repair);
  upgradeDependencies(schema, repair);

  for (const [keyword, value] of Object.entries(schema)) {
    const reader = READERS.get(keyword);
    if (!reader) continue;
    const standard = reader(value);
    if (standard === undefined) {
      delete schema[keyword];
      repair(`"${keyword}" has a value that JSON Schema does not allow there, and is left out. Correct it`);
    } else if (standard !== value && JSON.stringify(standard) !== JSON.stringify(value)) {
      schema[keyword] = standard;
      repair(`"${keyword}" was rewritten in its standard form. Write it as JSON Schema 2020-12 does`);
    }
  }
  hoistRequired(schema, repair);
  return upgradeNullable(schema, repair);
}

function upgradeBounds(schema: JsonObject, repair: Repair): void {
  for (const [exclusive, inclusive] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[exclusive] !== 'boolean') continue;
    const bound = schema[exclusive] ? schema[inclusive] : undefined;
    delete schema[bound === undefined ? exclusive : inclusive];
    if (bound !== undefined) schema[exclusive] = bound;
    repair(`A boolean "${exclusive}" was read as in draft-04. Give the bound itself`);
  }
}

function upgradeTuple(schema: JsonObject, repair: Repair): void {
  const { items, additionalItems } = schema;
  if (!Array.isArray(items) || (items.length === 0 && additionalItems === undefined)) return;
  if (items.length > 0) schema.prefixItems = items;
  delete schema.items;
  delete schema.additionalItems;
  if (additionalItems !== undefined) schema.items = additionalItems;
  repair('A list under "items" was read as a tuple. Use "prefixItems"');
}

function upgradeDependencies(schema: JsonObject, repair: Repair): void {
  if (schema.dependencies === undefined) return;
  const entries = isObject(schema.dependencies) ? Object.entries(schema.dependencies) : [];
  const required = entries.filter(([, value]) => Array.isArray(value));
  const schemas = entries.filter(([, value]) => !Array.isArray(value));
  if (required.length > 0) schema.dependentRequired ??= Object.fromEntries(required);
  if (schemas.length > 0) schema.dependentSchemas ??= Object.fromEntries(schemas);
  delete schema.dependencies;
  repair('"dependencies" was read as in draft-07. Use "dependentRequired" or "dependentSchemas"');
}

function hoistRequired(schema: JsonObject, repair: Repair): void {
  const properties = isObject(schema.properties) ? Object.entries(schema.properties) : [];
  const marked = properties.filter(([, property]) => isObject(property) && property.required === true);
  if (marked.length === 0) return;
  schema.required = names([...itemsOf(schema.required), ...marked.map(([name]) => name)]);
  repair('A property with "required": true was added to the "required" list of its object. List it there');
}

function upgradeNullable(given: JsonObject, repair: Repair): JsonObject {
  if (given.nullable === undefined) return given;
  const { nullable, ...schema } = given;
  repair('"nullable" was read as in OpenAPI 3.0. To allow null, add "null" to "type"');
  if (nullable !== true) return schema;
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'const'].some((keyword) => keyword in schema)) {
    const { description, ...rest } = schema;
    return { ...(description !== undefined && { description }), anyOf: [rest, { type: 'null' }] };
  }
  if (schema.type !== undefined) schema.type = names([...list(schema.type), 'null']);
  if (Array.isArray(schema.enum) && !schema.enum.includes(null)) schema.enum = [...schema.enum, null];
  return schema;
}
