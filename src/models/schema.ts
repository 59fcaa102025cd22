import { isObject, type Json, type JsonObject } from '../util/json.ts';
import { itemsOf, mapChildren, resolvePointer } from '../util/json-schema.ts';
import {
  alternativesOf,
  distinct,
  flattenAlternatives,
  intersect,
  propertiesOf,
  requiredOf,
  union,
} from './schema-merge.ts';

/** What one provider accepts in a tool's schema. */
export interface Dialect {
  /** Whether the provider accepts this constraint as a keyword. If not, it goes into the description. */
  keeps(keyword: string, value: Json): boolean;
  /** The argument names that the provider accepts. Others get an alias. */
  propertyName?: RegExp;
  /** Stands for "any value" where a schema without a type is refused. */
  anyValue?: JsonObject;
}

const TYPES = new Set<Json>(['string', 'number', 'integer', 'boolean', 'object', 'array', 'null']);
const BOUNDS = /^(m(in|ax)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$/;

const MAX_NESTING = 32;

interface InlineLimit {
  /** The longest chain of references that is inlined. */
  depth: number;
  /** How many times a recursive definition is inlined. */
  repeats: number;
}

/** Tried in turn, until the result is small enough. */
const INLINE_LIMITS: InlineLimit[] = [
  { depth: 12, repeats: 2 },
  ...[12, 6, 4, 3, 2, 1].map((depth) => ({ depth, repeats: 1 })),
];
const NODE_CHARS = 8;
const MIN_BUDGET_CHARS = 8 * 1024;
const MAX_GROWTH = 4;

class TooLarge extends Error {}

/**
 * Rewrites a tool's normalised schema as one object without references or root combinators, or says why it cannot. The
 * result only guides the model and may allow more. Arguments are still checked against the original.
 */
export function adaptSchema(schema: JsonObject, dialect: Dialect): { schema: JsonObject } | { problem: string } {
  const budgetChars = Math.max(MIN_BUDGET_CHARS, MAX_GROWTH * JSON.stringify(schema).length);
  for (const limit of INLINE_LIMITS) {
    try {
      const root = flattenAlternatives(inline(schema, dialect, limit, budgetChars));
      if (![root.type ?? 'object'].flat().includes('object')) return { problem: 'its arguments are not an object' };
      const { enum: _enum, const: _const, items: _items, ...rest } = root;
      return { schema: addRequiredKeywords({ ...rest, type: 'object', properties: propertiesOf(root) }, dialect) };
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
  }
  return { problem: 'its schema is too large once references are written out' };
}

/** Inlines references and merges `allOf`. Throws `TooLarge` once the work passes `budgetChars`. */
function inline(root: JsonObject, dialect: Dialect, limit: InlineLimit, budgetChars: number): JsonObject {
  /** `refPath` lists the references that were followed to reach this node, starting with the root. */
  function convert(node: Json | undefined, refPath: string[], nesting: number): JsonObject {
    spend(NODE_CHARS);
    if (!isObject(node)) return {};
    const own = ownKeywords(node);
    if (nesting >= MAX_NESTING) return own;
    const child = (schema: Json | undefined) => convert(schema, refPath, nesting + 1);

    if (isObject(node.properties)) {
      const allowed = Object.entries(node.properties).filter(([, schema]) => schema !== false);
      own.properties = Object.fromEntries(allowed.map(([name, schema]) => [charge(name), child(schema)]));
    }
    if (Array.isArray(node.required)) own.required = charge([...new Set(requiredOf(node))]);

    const others = [node.additionalProperties, ...itemsOf(node.patternProperties)].filter(isObject);
    if (others.length > 0) own.additionalProperties = union(others.map(child));
    else if (typeof node.additionalProperties === 'boolean') own.additionalProperties = node.additionalProperties;

    const items = [node.prefixItems, node.items].flat().filter(isObject);
    if (items.length > 0) own.items = union(items.map(child));

    const parts = [own];
    if (typeof node.$ref === 'string') parts.push(follow(node.$ref, refPath, nesting));
    for (const schema of itemsOf(node.allOf)) parts.push(child(schema));
    for (const alternatives of [node.anyOf, node.oneOf]) {
      if (Array.isArray(alternatives) && alternatives.length > 0)
        parts.push({ anyOf: distinct(alternatives.map(child)) });
    }
    // Drop `if`, but keep the properties that `then` and `else` declare.
    for (const branch of [node.then, node.else].filter(isObject))
      parts.push({ properties: propertiesOf(child(branch)) });
    return intersect(parts);
  }

  function follow(reference: string, refPath: string[], nesting: number): JsonObject {
    const target = resolvePointer(root, charge(reference));
    const { depth, repeats } = limit;
    const isAtLimit = refPath.length > depth || refPath.filter((one) => one === reference).length >= repeats;
    return convert(target, [...refPath, reference], isAtLimit ? MAX_NESTING : nesting + 1);
  }

  /** The keywords that hold no schema. Unknown and ill-typed ones are dropped. */
  function ownKeywords(node: JsonObject): JsonObject {
    const kept: JsonObject = {};
    const types = typesOf(node);
    if (types.length > 0) kept.type = types.length === 1 ? (types[0] as Json) : types;
    const notes = typeof node.description === 'string' ? [node.description] : [];
    for (const [keyword, value] of Object.entries(node)) {
      // Charge for dropped keywords too: reading them takes time at every reference.
      spend(1 + itemsOf(value).length);
      if (!isConstraint(keyword, value)) continue;
      if (dialect.keeps(keyword, value)) kept[keyword] = value;
      else if (keyword !== 'title') notes.push(`(${keyword}: ${JSON.stringify(value)})`);
    }
    if (notes.length > 0) kept.description = notes.join(' ');
    return charge(kept);
  }

  function charge<T extends Json>(value: T): T {
    spend(JSON.stringify(value).length);
    return value;
  }

  function spend(chars: number): void {
    budgetChars -= chars;
    if (budgetChars < 0) throw new TooLarge();
  }

  return convert(root, ['#'], 0);
}

function typesOf(node: JsonObject): Json[] {
  const types = [node.type ?? []].flat().filter((type) => TYPES.has(type));
  if (types.length > 0) return types;
  if (isObject(node.properties)) return ['object'];
  return node.items || node.prefixItems ? ['array'] : [];
}

function isConstraint(keyword: string, value: Json): boolean {
  // zod bounds every integer by the largest safe one, which costs tokens and says nothing.
  if (BOUNDS.test(keyword)) return typeof value === 'number' && Math.abs(value) !== Number.MAX_SAFE_INTEGER;
  if (keyword === 'title' || keyword === 'format' || keyword === 'pattern') return typeof value === 'string';
  if (keyword === 'enum' || keyword === 'examples') return Array.isArray(value) && value.length > 0;
  if (keyword === 'uniqueItems') return typeof value === 'boolean';
  return keyword === 'const' || keyword === 'default';
}

/** Adds what providers insist on: items for an array, a property for each required name, and for some a type. */
function addRequiredKeywords(schema: JsonObject, dialect: Dialect): JsonObject {
  const node = { ...schema };
  const properties = propertiesOf(node);
  const undeclared = requiredOf(node).filter((name) => !Object.hasOwn(properties, name));
  if (node.properties) node.properties = { ...properties, ...Object.fromEntries(undeclared.map((name) => [name, {}])) };
  else delete node.required;
  if ([node.type].flat().includes('array')) node.items ??= {};
  else delete node.items;
  const result = mapChildren(node, (child) => addRequiredKeywords(child, dialect));
  return dialect.anyValue ? withOneType(result, dialect.anyValue) : result;
}

/** For Gemini, which requires exactly one type, reads an enum as strings, and allows no keyword beside `anyOf`. */
function withOneType(node: JsonObject, anyValue: JsonObject): JsonObject {
  if (node.enum || node.const !== undefined) return ofType(node, 'string');
  if (typeof node.type === 'string') return ofType(node, node.type);
  const { description, anyOf, ...rest } = node;
  const branches =
    Array.isArray(node.type) && (!anyOf || node.properties || node.items)
      ? node.type.map((type) => (type === 'null' ? { type } : ofType(rest, type)))
      : alternativesOf(anyOf ? node : anyValue);
  return withDescription({ anyOf: branches }, description);
}

function ofType(node: JsonObject, type: Json): JsonObject {
  const { items: _items, properties: _properties, required: _required, additionalProperties: _others, ...rest } = node;
  if (type === 'array') return { ...rest, type, items: node.items ?? {} };
  const { items: _notAnArray, ...whole } = node;
  return { ...(type === 'object' ? whole : rest), type };
}

/** Adds a description. For a union, it goes on the first branch that is not null. */
function withDescription(node: JsonObject, description: Json | undefined): JsonObject {
  if (!description) return node;
  const branches = alternativesOf(node);
  const first = branches.findIndex((branch) => branch.type !== 'null');
  if (node.type || first < 0) return { ...node, description: `${description} ${node.description ?? ''}`.trim() };
  return { anyOf: branches.map((branch, index) => (index === first ? withDescription(branch, description) : branch)) };
}
