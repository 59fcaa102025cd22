import { isObject, type Json, type JsonObject, sha256 } from '../util/json.ts';
import { alternativesOf, propertiesOf, requiredOf } from './schema-merge.ts';

/** A schema whose argument names a provider accepts, and the way between its arguments and the tool's own. */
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

function namesIn(schema: JsonObject): string[] {
  const properties = propertiesOf(schema);
  const children = [...Object.values(properties), schema.items, schema.additionalProperties, ...alternativesOf(schema)];
  return [...Object.keys(properties), ...children.filter(isObject).flatMap(namesIn)];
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
  const child = (node: Json) => (isObject(node) ? renameSchema(node, aliases) : node);
  const renamed = { ...schema };
  if (schema.properties) {
    const entries = Object.entries(propertiesOf(schema)).map(([name, node]): [string, Json] => {
      const alias = aliases.get(name);
      if (alias === undefined || !isObject(node)) return [name, child(node)];
      const description = `${node.description ?? ''} (stands for ${JSON.stringify(name)})`.trim();
      return [alias, child({ ...node, description })];
    });
    renamed.properties = Object.fromEntries(entries);
  }
  if (schema.required) renamed.required = requiredOf(schema).map((name) => aliases.get(name) ?? name);
  if (schema.items) renamed.items = child(schema.items);
  if (schema.additionalProperties) renamed.additionalProperties = child(schema.additionalProperties);
  if (schema.anyOf) renamed.anyOf = alternativesOf(schema).map(child);
  return renamed;
}

/** Renames only keys that the schema declares at that place, so that free-form data stays as it was. */
function renameInput(input: JsonObject, schemas: JsonObject[], names: Map<string, string>): JsonObject {
  const entries = Object.entries(input).map(([key, value]) => {
    const declared = schemas.map(propertiesOf).filter((properties) => Object.hasOwn(properties, key));
    if (declared.length === 0)
      return [
        key,
        renameValue(
          value,
          schemas.map((one) => one.additionalProperties),
          names,
        ),
      ];
    return [
      names.get(key) ?? key,
      renameValue(
        value,
        declared.map((properties) => properties[key]),
        names,
      ),
    ];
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
