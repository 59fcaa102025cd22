import { isObject, type Json, type JsonObject, MAX_JSON_DEPTH, parseJson } from '../../util/json.ts';
import { childrenOf, reachable, targetOf } from '../../util/json-schema.ts';
import { checkBounds } from './bounds.ts';
import { type Note, quote, UnusableTool } from './findings.ts';
import { checkHeaders } from './headers.ts';
import { normalize } from './normalize.ts';
import { uncheckedPatterns } from './patterns.ts';
import { deserialize, serialize } from './plain.ts';
import { readType } from './standard-form.ts';

/**
 * A tool's input schema as JSON Schema 2020-12 with an object at the root, safe to compile later. Takes time in
 * proportion to the schema's text. Throws `UnusableTool`.
 */
export function readSchema(given: Json | undefined, maxBytes: number, note: Note): JsonObject {
  const root = readRoot(typeof given === 'string' ? readText(given, note) : given, note);
  const bytes = Buffer.byteLength(JSON.stringify(root));
  if (bytes > maxBytes) {
    const message = `The input schema has ${bytes} bytes, and the limit is ${maxBytes}. Shorten it or split the tool.`;
    throw new UnusableTool('schema_too_large', message);
  }
  if (root.type !== 'object')
    note('schema_repaired', 'The input schema is read as an object. Give it "type": "object".');

  const schema = normalize(
    { ...root, type: 'object', ...(root.nullable === true && { nullable: false }) },
    maxBytes,
    note,
  );
  const subschemas = reachable([schema], childrenOf);
  for (const part of [root, targetOf(schema, schema)]) checkIsObject(part);
  checkHeaders(schema, subschemas);
  checkBounds(schema, subschemas);
  for (const [pattern, problem] of uncheckedPatterns(subschemas)) {
    note('pattern_unchecked', `Arguments are not checked against the pattern ${quote(pattern)}, which ${problem}.`);
  }
  return schema;
}

function readText(text: string, note: Note): Json {
  const parsed = text.trim() ? parseJson(text) : null;
  if (parsed === undefined) return text;
  const plain = serialize(parsed);
  if (plain === undefined) {
    throw new UnusableTool('schema_too_deep', `The input schema nests more than ${MAX_JSON_DEPTH} levels. Flatten it.`);
  }
  note('schema_repaired', 'The input schema came as a string of JSON. Send it as an object.');
  return deserialize(plain, note);
}

function readRoot(given: Json | undefined, note: Note): JsonObject {
  if (isObject(given)) return given;
  if (given !== undefined && given !== null && given !== true && !(Array.isArray(given) && given.length === 0)) {
    throw new UnusableTool(
      'schema_not_object',
      `The input schema is ${quote(given)}. Send a schema with "type": "object".`,
    );
  }
  note('schema_repaired', 'There is no input schema, so any arguments pass. Send one with "type": "object".');
  return { type: 'object', properties: {} };
}

function checkIsObject(schema: Json | undefined): void {
  if (!isObject(schema)) return;
  const type = schema.type ?? (schema.items === undefined ? 'object' : 'array');
  if ([readType(type)].flat().includes('object')) return;
  const message = `The input schema has the type ${quote(type)}. Use "type": "object", with each argument as a property.`;
  throw new UnusableTool('schema_not_object', message);
}
