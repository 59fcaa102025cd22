import { isObject, type Json, type JsonObject } from '../json.ts';

const KEYWORD = 'x-mcp-header';
const HTTP_TOKEN = /^[!#$%&'*+.^_`|~\w-]+$/;
const HEADER_TYPES: readonly Json[] = ['string', 'integer', 'boolean'];
/** Keywords whose values are data or names, in which `x-mcp-header` would be no keyword. */
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples']);
const SCHEMA_MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', '$defs', 'definitions']);

/** MCP's encoding for header values: plain if HTTP carries the text unchanged, else base64 of its UTF-8 in a wrapper. */
export function encodeHeaderValue(text: string): string {
  const plain = /^[ -~]+$/.test(text) && text === text.trim() && !(text.startsWith('=?base64?') && text.endsWith('?='));
  return plain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

interface Declaration {
  name: Json;
  type: Json | undefined;
  /** The argument's place; absent unless only `properties` lead to it. */
  path?: string[];
}

function collect(schema: Json | undefined, path: string[] | undefined, found: Declaration[]): Declaration[] {
  if (Array.isArray(schema)) for (const item of schema) collect(item, undefined, found);
  if (!isObject(schema)) return found;
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === KEYWORD) found.push({ name: value, type: schema.type, path });
    else if (SCHEMA_MAPS.has(keyword) && isObject(value)) {
      for (const [name, child] of Object.entries(value)) {
        collect(child, path && keyword === 'properties' ? [...path, name] : undefined, found);
      }
    } else if (!DATA_KEYWORDS.has(keyword)) collect(value, undefined, found);
  }
  return found;
}

const declared = new WeakMap<JsonObject, Declaration[]>();

function declarationsOf(schema: JsonObject): Declaration[] {
  const declarations = declared.get(schema) ?? collect(schema, [], []);
  declared.set(schema, declarations);
  return declarations;
}

/** What is wrong with a schema's `x-mcp-header` keywords, if anything. */
export function paramHeaderFault(schema: JsonObject): string | undefined {
  const names = new Set<string>();
  for (const { name, type, path } of declarationsOf(schema)) {
    if (typeof name !== 'string' || !HTTP_TOKEN.test(name)) return 'is not a valid header name';
    if (!path?.length) return 'is not on a property that is reached through "properties" alone';
    if (![type ?? null].flat().every((one) => HEADER_TYPES.includes(one) || one === 'null')) {
      return 'is not on a string, integer or boolean';
    }
    if (names.has(name.toLowerCase())) return 'repeats a header name';
    names.add(name.toLowerCase());
  }
  return undefined;
}

/** The `Mcp-Param-*` headers that mirror a call's arguments. */
export function paramHeaders(schema: JsonObject, input: JsonObject): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const { name, path } of declarationsOf(schema)) {
    if (typeof name !== 'string' || !HTTP_TOKEN.test(name) || !path) continue;
    const value = path.reduce<Json | undefined>(
      (parent, key) => (isObject(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined),
      input,
    );
    if (value === undefined || typeof value === 'object') continue;
    headers[`mcp-param-${name.toLowerCase()}`] = encodeHeaderValue(String(value));
  }
  return headers;
}
