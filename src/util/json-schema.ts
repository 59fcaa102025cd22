import { isObject, type Json, type JsonObject } from './json.ts';

type Shape = 'one' | 'list' | 'map';

const shaped = (shape: Shape, keywords: string) => keywords.split(' ').map((keyword) => [keyword, shape] as const);

/** The keywords of JSON Schema 2020-12 that hold other schemas, and how they hold them. */
export const SHAPES: ReadonlyMap<string, Shape> = new Map([
  ...shaped('one', 'not if then else items contains unevaluatedItems'),
  ...shaped('one', 'additionalProperties propertyNames unevaluatedProperties'),
  ...shaped('list', 'allOf anyOf oneOf prefixItems'),
  ...shaped('map', 'properties patternProperties dependentSchemas $defs definitions'),
]);

/** Keywords whose subschemas apply to the same value as their parent, and not to a property or item of it. */
const IN_PLACE = new Set('$ref allOf anyOf oneOf not if then else dependentSchemas'.split(' '));

export interface Edge {
  keyword: string;
  schema: Json;
}

/** The subschemas written directly inside a normalised schema, optionally only those under the given keywords. */
export function childrenOf(schema: JsonObject, keywords = Object.keys(schema)): Edge[] {
  const edges: Edge[] = [];
  for (const keyword of keywords) {
    const [shape, value] = [SHAPES.get(keyword), schema[keyword]];
    if (!shape || value === undefined) continue;
    for (const child of shape === 'one' ? [value] : itemsOf(value)) edges.push({ keyword, schema: child });
  }
  return edges;
}

/** A copy of a normalised schema with `map` applied to each direct subschema. Boolean subschemas stay as they are. */
export function mapChildren(schema: JsonObject, map: (child: JsonObject) => Json): JsonObject {
  const visit = (child: Json) => (isObject(child) ? map(child) : child);
  return mapMembers(schema, (value, keyword) => {
    if (!SHAPES.has(keyword)) return value;
    if (Array.isArray(value)) return value.map(visit);
    return SHAPES.get(keyword) === 'map' && isObject(value) ? mapMembers(value, visit) : visit(value);
  });
}

/** The subschemas that validation applies directly from this one, including the target of its reference. */
export function appliedBy(schema: JsonObject, root: JsonObject): Edge[] {
  const edges = childrenOf(schema).filter(({ keyword }) => isApplied(keyword));
  const target = targetOf(schema, root);
  return target === undefined ? edges : [{ keyword: '$ref', schema: target }, ...edges];
}

/** Whether validation applies a keyword's subschemas. Definitions apply only through a reference. */
export const isApplied = (keyword: string): boolean =>
  SHAPES.has(keyword) && keyword !== '$defs' && keyword !== 'definitions';

export function isInPlace({ keyword }: Edge): boolean {
  return IN_PLACE.has(keyword);
}

export function usesUnevaluated(schema: JsonObject): boolean {
  return 'unevaluatedProperties' in schema || 'unevaluatedItems' in schema;
}

export function targetOf(schema: Json, root: JsonObject): Json | undefined {
  return isObject(schema) && typeof schema.$ref === 'string' ? resolvePointer(root, schema.$ref) : undefined;
}

/** The starting schemas and all that `next` leads to from them, each once. */
export function reachable(start: readonly Json[], next: (schema: JsonObject) => Edge[]): JsonObject[] {
  const found = new Set(start.filter(isObject));
  for (const parent of found) {
    for (const { schema } of next(parent)) if (isObject(schema)) found.add(schema);
  }
  return [...found];
}

/** The items of a list or the values of an object; nothing for anything else. */
export function itemsOf(value: Json | undefined): Json[] {
  return typeof value === 'object' && value !== null ? Object.values(value) : [];
}

/** Reads an own property only, so that `constructor` and `__proto__` are ordinary names. */
export function memberOf(value: Json | undefined, key: string): Json | undefined {
  return typeof value === 'object' && value !== null ? Object.getOwnPropertyDescriptor(value, key)?.value : undefined;
}

export function mapMembers(object: JsonObject, map: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

export function pointerTo(parent: string, key: string | number): string {
  return `${parent}/${String(key).replaceAll('~', '~0').replaceAll('/', '~1').replaceAll('%', '%25')}`;
}

export function keysOfPointer(pointer: string): string[] {
  return pointer
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** Follows a reference such as `#/$defs/Address`. */
export function resolvePointer(root: Json, reference: string): Json | undefined {
  if (reference === '#' || reference === '#/') return root;
  if (!reference.startsWith('#/')) return undefined;
  return keysOfPointer(reference).map(decodeKey).reduce<Json | undefined>(memberOf, root);
}

function decodeKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}
