import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import type { Secrets } from './secrets.ts';

const DATA_URI = /data:([\w/+.-]{1,80})(?:;[\w=.-]{1,40}){0,3};base64,[\w+/=-]{64}[\w+/=-]*/g;

/** Stands in for bytes that the model cannot use. */
export function mediaNote(kind: string, mimeType: Json | undefined, base64: Json | undefined): string {
  const size = typeof base64 === 'string' ? `${Math.ceil((base64.length * 3) / 4 / 1024)} KB` : undefined;
  const facts = [typeof mimeType === 'string' ? oneLine(mimeType, 80) : undefined, size].filter(Boolean).join(', ');
  return `[${kind} left out${facts && `: ${facts}`}]`;
}

export const isScreenUri = (uri: Json | undefined): boolean => typeof uri === 'string' && /^ui:\/\//i.test(uri);

export function sanitizeText(text: string, secrets: Secrets): string {
  const clean = secrets.scrub(text);
  return clean.includes(';base64,') ? clean.replace(DATA_URI, (uri, type) => mediaNote('File', type, uri)) : clean;
}

/** A copy of what a server sent, without secrets, encoded media or anything nested more than `depth` deep. */
export function sanitize(value: Json, secrets: Secrets, depth: number): Json {
  if (typeof value === 'string') return sanitizeText(value, secrets);
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return '[Left out: nested too deeply]';
  if (!isObject(value)) return value.map((item) => sanitize(item, secrets, depth - 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      secrets.scrub(key),
      holdsMedia(value, key) ? mediaNote('File', value.mimeType, item) : sanitize(item, secrets, depth - 1),
    ]),
  );
}

/** Servers copy content blocks into their structured results. */
function holdsMedia(block: JsonObject, key: string): boolean {
  if ((key === 'text' || key === 'blob') && isScreenUri(block.uri)) return true;
  if (key !== 'data' && key !== 'blob') return false;
  if (typeof block[key] !== 'string' || typeof block.mimeType !== 'string') return false;
  return key === 'blob' || block.type === 'image' || block.type === 'audio';
}
