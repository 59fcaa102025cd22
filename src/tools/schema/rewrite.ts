import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { appliedBy, isInPlace, itemsOf, memberOf, reachable, targetOf } from '../../util/json-schema.ts';
import type { Budget } from './budget.ts';

const STEPS_PER_LOOKUP = 8;
const TYPES = ['null', 'boolean', 'number', 'string', 'array', 'object'] as const;

/** An integer counts as a number. */
export type JsonType = (typeof TYPES)[number];

export interface Place {
  /** The types that any schema which may apply here allows. */
  types: readonly JsonType[];
  /** It is a declared member of an object, and no schema requires it. */
  optional: boolean;
}

/** Gives a value to put in place of one whose type the schema refuses, or `undefined` to leave an optional one out. */
export type Replace = (value: Json, place: Place) => Json | undefined;

/** A copy of `whole`, with `replace` applied to each value whose type no schema allows in its place. */
export function rewriteMistyped<T extends Json>(whole: T, root: JsonObject, budget: Budget, replace: Replace): T {
  const inPlaceSchemas = memoize((schema) =>
    reachable([schema], (parent) => {
      const edges = appliedBy(parent, root);
      budget.spend(STEPS_PER_LOOKUP * (1 + edges.length));
      return edges.filter((edge) => isInPlace(edge) && edge.keyword !== 'not' && edge.keyword !== 'if');
    }),
  );
  const requiredBy = memoize((schema) => new Set(itemsOf(memberOf(schema, 'required'))));
  const typesOf: (schema: Json) => JsonType[] = memoize((schema) => TYPES.filter((type) => !refuses(schema, type)));

  function refuses(schema: Json, type: JsonType): boolean {
    if (!isObject(schema)) return schema === false;
    const isRefusedBy = (part: Json) => !typesOf(part).includes(type);
    const declared = [schema.type ?? type].flat().map((name) => (name === 'integer' ? 'number' : name));
    return (
      !declared.includes(type) ||
      (Array.isArray(schema.enum) && !schema.enum.some((value) => typeOf(value) === type)) ||
      (schema.const !== undefined && typeOf(schema.const) !== type) ||
      [targetOf(schema, root) ?? true, ...itemsOf(schema.allOf)].some(isRefusedBy) ||
      [schema.anyOf, schema.oneOf].some((branches) => Array.isArray(branches) && branches.every(isRefusedBy))
    );
  }

  function schemasApplying(schemas: readonly Json[]): JsonObject[] {
    const found = schemas.flatMap(inPlaceSchemas);
    budget.spend(STEPS_PER_LOOKUP * found.length);
    return [...new Set(found)];
  }

  function pick(schemas: readonly JsonObject[], part: (schema: JsonObject) => Json | undefined): Json[] {
    budget.spend(STEPS_PER_LOOKUP * schemas.length);
    return schemas.map(part).filter((schema) => schema !== undefined);
  }

  function visit(given: Json, schemas: readonly Json[], optional = false): Json | undefined {
    if (schemas.length === 0) return given;
    const types = TYPES.filter((type) => schemas.some((schema) => typesOf(schema).includes(type)));
    const value = types.includes(typeOf(given)) ? given : replace(given, { types, optional });
    if (isObject(value)) return visitMembers(value, schemasApplying(schemas));
    return Array.isArray(value) ? visitItems(value, schemasApplying(schemas)) : value;
  }

  function visitItems(items: Json[], parents: JsonObject[]): Json[] {
    const schemasAt = (index: number) => pick(parents, (one) => memberOf(one.prefixItems, `${index}`) ?? one.items);
    return items.map((item, index) => visit(item, schemasAt(index)) ?? null);
  }

  function visitMembers(object: JsonObject, parents: JsonObject[]): JsonObject {
    const members = Object.entries(object).flatMap(([key, given]) => {
      const declared = pick(parents, (parent) => memberOf(parent.properties, key));
      const optional = declared.length > 0 && !parents.some((parent) => requiredBy(parent).has(key));
      const value = visit(given, declared.length > 0 ? declared : pick(parents, schemaOfOtherMembers), optional);
      return value === undefined ? [] : [[key, value]];
    });
    return Object.fromEntries(members);
  }

  return visit(whole, [root]) as T;
}

/** Patterns are not matched here, so a member that one may cover could be anything. */
function schemaOfOtherMembers({ patternProperties, additionalProperties }: JsonObject): Json | undefined {
  return patternProperties ? true : additionalProperties;
}

export function typeOf(value: unknown): JsonType {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : (typeof value as JsonType);
}

function memoize<T>(compute: (schema: Json) => T): (schema: Json) => T {
  const known = new Map<Json, T>();
  return (schema) => {
    const result = known.get(schema) ?? compute(schema);
    known.set(schema, result);
    return result;
  };
}
