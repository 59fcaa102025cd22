import { groupBy } from '../util/group.ts';
import { isObject, type Json, type JsonObject } from '../util/json.ts';

export function propertiesOf(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

export function requiredOf(schema: JsonObject): string[] {
  return Array.isArray(schema.required) ? schema.required.filter((name) => typeof name === 'string') : [];
}

export function alternativesOf(schema: JsonObject): JsonObject[] {
  return Array.isArray(schema.anyOf) ? schema.anyOf.filter(isObject) : [];
}

export function distinct(schemas: JsonObject[]): JsonObject[] {
  return [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
}

/** A schema for what any of these allows. */
export function union(schemas: JsonObject[]): JsonObject {
  const anyOf = schemas.length > 1 ? distinct(schemas) : schemas;
  return anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? {});
}

/** A schema with the fields of all of these. Where they disagree on a keyword, the first wins. */
export function intersect(schemas: JsonObject[]): JsonObject {
  if (schemas.length === 1) return schemas[0] ?? {};
  const merged: JsonObject = {};
  for (const schema of schemas.toReversed()) Object.assign(merged, schema);
  if (merged.properties) merged.properties = mergeProperties(schemas, intersect);
  if (merged.required) merged.required = [...new Set(schemas.flatMap(requiredOf))];
  // One keyword cannot hold two `anyOf` lists. Joining them allows more, but keeps every field.
  if (merged.anyOf) merged.anyOf = schemas.flatMap(alternativesOf);
  return merged;
}

/** Turns alternatives into one object that has every field, requires the common ones, and describes the rest. */
export function flattenAlternatives(schema: JsonObject): JsonObject {
  const { anyOf: _anyOf, ...base } = schema;
  const all = alternativesOf(schema).map(flattenAlternatives);
  const objects = all.filter((branch) => [branch.type ?? 'object'].flat().includes('object'));
  if (objects.length === 0) return { ...all[0], ...base };

  const requiredSets = objects.map((branch) => new Set(requiredOf(branch)));
  const common = requiredOf(objects[0] ?? {}).filter((name) => requiredSets.every((names) => names.has(name)));
  const flat = intersect([base, { type: 'object', properties: mergeProperties(objects, union), required: common }]);
  if (requiredSets.some((names) => names.size > common.length)) {
    const sets = new Set(requiredSets.map((names) => `(${[...names].join(', ')})`));
    flat.description =
      `${base.description ?? ''} Give one of these sets of arguments: ${[...sets].join(' or ')}.`.trim();
  }
  return flat;
}

function mergeProperties(schemas: JsonObject[], merge: (versions: JsonObject[]) => Json): JsonObject {
  const byName = groupBy(
    schemas.flatMap((schema) => Object.entries(propertiesOf(schema))),
    ([name]) => name,
  );
  return Object.fromEntries(
    [...byName].map(([name, all]) => [name, merge(all.map(([, one]) => one).filter(isObject))]),
  );
}
