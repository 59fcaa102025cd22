import { isObject, type Json, type JsonObject, sha256 } from '../util/json.ts';
import { childrenOf, mapChildren, memberOf } from '../util/json-schema.ts';
import { alternativesOf, propertiesOf, requiredOf } from './schema-merge.ts';

/** A schema with argument names that the provider accepts, and functions that rename arguments in each direction. */
export interface Aliased {
  schema: JsonObject;
  toModel(input: JsonObject): JsonObject;
  toTool(input: JsonObject): JsonObject;
}

/** Gives each argument name that `accepted` refuses, such as `filter[status]`, an alias. Takes an adapted schema. */
export function aliasProperties(original: JsonObject, accepted: RegExp | undefined): Aliased {
  const aliases = accepted ? chooseAliases(new Set(namesIn(original)), accepted) : new Map<string, string>();
  if (aliases.size === 0) return { schema: original, toModel: (input) => input, toTool: (input) => input };
  const schema = renameSchema(original, aliases);
  const names = new Map([...aliases].map(([name, alias]) => [alias, name]));
  return {
    schema,
    toModel: (input) => renameInput(input, [original], aliases),
    toTool: (input) => renameInput(input, [schema], names),
  };
}

function namesIn(schema: Json): string[] {
  if (!isObject(schema)) return [];
  const children = childrenOf(schema, ['properties', 'items', 'additionalProperties', 'anyOf']);
  return [...Object.keys(propertiesOf(schema)), ...children.flatMap((child) => namesIn(child.schema))];
}

function chooseAliases(names: Set<string>, accepted: RegExp): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const name of [...names].filter((name) => !accepted.test(name))) {
    const stem = name
      .replace(/\W+/g, '_')
      .replace(/^(?![A-Za-z_])/, '_')
      .slice(0, 55);
    let alias = stem;
    while (names.has(alias))
      alias = `${stem}_${sha256(name + alias)
        .replaceAll('-', '_')
        .slice(0, 8)}`;
    names.add(alias);
    aliases.set(name, alias);
  }
  return aliases;
}

function renameSchema(schema: JsonObject, aliases: Map<string, string>): JsonObject {
  const renamed = mapChildren(schema, (child) => renameSchema(child, aliases));
  const entries = Object.entries(propertiesOf(renamed)).map(([name, node]) => {
    if (!aliases.has(name) || !isObject(node)) return [name, node];
    const description = `${node.description ?? ''} (stands for ${JSON.stringify(name)})`.trim();
    return [aliases.get(name), { ...node, description }];
  });
  if (schema.properties) renamed.properties = Object.fromEntries(entries);
  if (schema.required) renamed.required = requiredOf(schema).map((name) => aliases.get(name) ?? name);
  return renamed;
}

/** Renames only keys that the schema declares at that place, so that free-form data stays as it was. */
function renameInput(input: JsonObject, schemas: JsonObject[], names: Map<string, string>): JsonObject {
  const entries = Object.entries(input).map(([key, value]) => {
    const declared = schemas.map((schema) => memberOf(schema.properties, key)).filter(isObject);
    if (declared.length > 0) return [names.get(key) ?? key, renameValue(value, declared, names)];
    const additional = schemas.map((schema) => schema.additionalProperties);
    return [key, renameValue(value, additional, names)];
  });
  return Object.fromEntries(entries);
}

function renameValue(value: Json, candidates: (Json | undefined)[], names: Map<string, string>): Json {
  if (typeof value !== 'object' || value === null) return value;
  const schemas = candidates.filter(isObject).flatMap(withAlternatives);
  if (!Array.isArray(value)) return renameInput(value, schemas, names);
  const items = schemas.map((schema) => schema.items);
  return value.map((item) => renameValue(item, items, names));
}

function withAlternatives(schema: JsonObject): JsonObject[] {
  return [schema, ...alternativesOf(schema).flatMap(withAlternatives)];
}
