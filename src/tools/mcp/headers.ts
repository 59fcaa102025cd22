import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { memberOf } from '../../util/json-schema.ts';

/** MCP's encoding for header values: plain if HTTP carries the text unchanged, else base64 of its UTF-8 in a wrapper. */
export function encodeHeaderValue(text: string): string {
  const plain = /^[ -~]+$/.test(text) && text === text.trim() && !(text.startsWith('=?base64?') && text.endsWith('?='));
  return plain ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

interface MirroredArgument {
  header: string;
  /** The path to the argument in the call's input. */
  path: string[];
}

/** A tool with a misplaced or malformed `x-mcp-header` is never listed, so only `properties` need be followed. */
function findMirrored(schema: Json, path: string[]): MirroredArgument[] {
  if (!isObject(schema)) return [];
  const name = schema['x-mcp-header'];
  if (typeof name === 'string') return [{ header: `mcp-param-${name.toLowerCase()}`, path }];
  const properties = isObject(schema.properties) ? Object.entries(schema.properties) : [];
  return properties.flatMap(([key, property]) => findMirrored(property, [...path, key]));
}

const mirroredBySchema = new WeakMap<JsonObject, MirroredArgument[]>();

/** The `Mcp-Param-*` headers that mirror a call's arguments. */
export function paramHeaders(schema: JsonObject, input: JsonObject): Record<string, string> {
  const mirrored = mirroredBySchema.get(schema) ?? findMirrored(schema, []);
  mirroredBySchema.set(schema, mirrored);
  const headers: Record<string, string> = {};
  for (const { header, path } of mirrored) {
    const value = path.reduce<Json | undefined>((at, key) => (isObject(at) ? memberOf(at, key) : undefined), input);
    if (value !== undefined && typeof value !== 'object') headers[header] = encodeHeaderValue(String(value));
  }
  return headers;
}
