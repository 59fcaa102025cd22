import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { appliedBy, isInPlace, itemsOf, memberOf, reachable, targetOf } from '../../util/json-schema.ts';
import type { Budget } from './budget.ts';

const STEPS_PER_LOOKUP = 8;

/**
 * A copy of the input without the nulls that models write for "not given". A null stays if any schema that may
 * apply to it allows null or requires the member, since leaving it out might then mean something else.
 */
export function withoutPlaceholderNulls(input: JsonObject, root: JsonObject, budget: Budget): JsonObject {
  const inPlaceSchemas = memoize((schema) =>
    reachable([schema], (parent) => {
      const edges = appliedBy(parent, root);
      budget.spend(STEPS_PER_LOOKUP * (1 + edges.length));
      return edges.filter((edge) => isInPlace(edge) && edge.keyword !== 'not' && edge.keyword !== 'if');
    }),
  );
  const requiredBy = memoize((schema) => new Set(itemsOf(memberOf(schema, 'required'))));
  const refusesNull: (schema: Json) => boolean = memoize((schema) => {
    if (!isObject(schema)) return schema === false;
    return (
      (schema.type !== undefined && ![schema.type].flat().includes('null')) ||
      (Array.isArray(schema.enum) && !schema.enum.includes(null)) ||
      (schema.const ?? null) !== null ||
      [targetOf(schema, root) ?? true, ...itemsOf(schema.allOf)].some(refusesNull) ||
      [schema.anyOf, schema.oneOf].some((branches) => Array.isArray(branches) && branches.every(refusesNull))
    );
  });

  function schemasApplying(schemas: readonly Json[]): JsonObject[] {
    const found = schemas.flatMap(inPlaceSchemas);
    budget.spend(STEPS_PER_LOOKUP * found.length);
    return [...new Set(found)];
  }

  function pick(schemas: readonly JsonObject[], part: (schema: JsonObject) => Json | undefined): Json[] {
    budget.spend(STEPS_PER_LOOKUP * schemas.length);
    return schemas.map(part).filter((schema) => schema !== undefined);
  }

  function prune(value: Json, schemas: readonly Json[]): Json {
    if (isObject(value)) return pruneObject(value, schemas);
    if (!Array.isArray(value)) return value;
    const parents = schemasApplying(schemas);
    const schemasAt = (index: number) => pick(parents, (one) => memberOf(one.prefixItems, `${index}`) ?? one.items);
    return value.map((item, index) => prune(item, schemasAt(index)));
  }

  function pruneObject(object: JsonObject, schemas: readonly Json[]): JsonObject {
    const parents = schemasApplying(schemas);
    const members = Object.entries(object).flatMap(([key, value]) => {
      const declared = pick(parents, (parent) => memberOf(parent.properties, key));
      if (value !== null) {
        const own = declared.length > 0 ? declared : pick(parents, (parent) => parent.additionalProperties);
        return [[key, prune(value, own)]];
      }
      const isOptional = declared.length > 0 && !parents.some((parent) => requiredBy(parent).has(key));
      return isOptional && declared.every(refusesNull) ? [] : [[key, value]];
    });
    return Object.fromEntries(members);
  }

  return pruneObject(input, [root]);
}

function memoize<T>(compute: (schema: Json) => T): (schema: Json) => T {
  const known = new Map<Json, T>();
  return (schema) => {
    const result = known.get(schema) ?? compute(schema);
    known.set(schema, result);
    return result;
  };
}
