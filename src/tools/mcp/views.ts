// What a server sends for a view. Unlike what the model gets, it keeps its media and its shape, and loses only secrets.
import { isObject, type Json, type JsonObject, MAX_JSON_DEPTH } from '../../util/json.ts';
import type { Resource } from '../source.ts';
import type { Secrets } from './secrets.ts';

function scrubbed(value: Json, secrets: Secrets, depth = MAX_JSON_DEPTH): Json {
  if (typeof value === 'string') return secrets.scrub(value);
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return null;
  const inner = (item: Json) => scrubbed(item, secrets, depth - 1);
  if (!isObject(value)) return value.map(inner);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [secrets.scrub(key), inner(item)]));
}

/** A successful result of `tools/call`, as a view is given it. */
export function viewPartOf({ content, structuredContent, _meta }: JsonObject, secrets: Secrets): JsonObject {
  const part = {
    content: [content ?? []].flat(),
    ...(isObject(structuredContent) && { structuredContent }),
    ...(isObject(_meta) && { _meta }),
  };
  return scrubbed(part, secrets) as JsonObject;
}

/** The items in a result of `resources/read`. */
export function resourcesOf({ contents }: JsonObject, secrets: Secrets): Resource[] {
  // Latin-1 maps each byte to one character, so binary content survives the search for secrets.
  const scrubBlob = (blob: string) =>
    Buffer.from(secrets.scrub(Buffer.from(blob, 'base64').toString('latin1')), 'latin1').toString('base64');
  return [contents ?? []]
    .flat()
    .filter(isObject)
    .map((item) => scrubbed(item, secrets) as Resource)
    .map((item) => (typeof item.blob === 'string' ? { ...item, blob: scrubBlob(item.blob) } : item));
}
