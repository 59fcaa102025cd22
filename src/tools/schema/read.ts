import { isObject, type Json, type JsonObject } from '../../json.ts';
import { type Note, Unusable } from './findings.ts';

export function readSchema(given: Json | undefined, maxBytes: number, _note: Note): JsonObject {
  if (Buffer.byteLength(JSON.stringify(given ?? {})) > maxBytes) {
    throw new Unusable('schema_too_large', `The input schema is over ${maxBytes} bytes. Shorten it.`);
  }
  return { type: 'object', ...(isObject(given) && given) };
}
