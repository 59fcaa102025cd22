import { isObject, type Json, type JsonObject, MAX_JSON_DEPTH, nestsDeeperThan, parseJson } from '../json.ts';
import { oneLine } from '../text.ts';
import type { CallOutcome } from '../tools/source.ts';
import { quoteInexactNumbers } from './numbers.ts';
import { mediaNote, sanitize, sanitizeText } from './sanitize.ts';
import type { Secrets } from './secrets.ts';

/** Turns the result of `tools/call` into what the model is given, forgiving any shape whose meaning is clear. */
export function readResult(result: JsonObject, secrets: Secrets): CallOutcome {
  const { resultType, isError, content, structuredContent, _meta, ...rest } = result;
  if (typeof resultType === 'string' && resultType !== 'complete') {
    return { kind: 'lost', error: 'The server accepted the call, but did not answer with its result.' };
  }
  const clean = (value: Json) => sanitize(value, secrets, MAX_JSON_DEPTH);
  const blocks = [content ?? []].flat().filter((block) => block !== null);
  const text = () => blocks.map((block) => blockText(block, clean)).join('\n\n');
  const data = structuredContent ?? (Object.keys(rest).length > 0 && blocks.length === 0 ? rest : undefined);

  if (isError === true || isError === 'true' || isError === 1) {
    const reason = sanitizeText(text(), secrets).trim() || (data !== undefined && JSON.stringify(clean(data)));
    return { kind: 'failed', error: reason || 'The tool reported a failure and gave no reason.' };
  }
  // Some SDKs always send the field, empty if the tool gave only text.
  const hollow = typeof data === 'object' && blocks.length > 0 && Object.keys(data).length === 0;
  const omitted = [...new Set(blocks.flatMap((block) => mediaIn(block)?.kind ?? []))];
  const ok = (value: Json): CallOutcome => ({
    kind: 'ok',
    value: clean(value),
    ...(omitted.length > 0 && { omitted }),
  });
  if (data !== undefined && !hollow) return ok(data);
  if (blocks.length === 0) return ok({ success: true, data: null });
  return ok(blocks.length === 1 ? parseWithoutLoss(text()) : text());
}

/** The content of a block that the model is not given, and the note that stands in for it. */
function mediaIn(block: Json): { kind: 'image' | 'audio' | 'file'; note: string } | undefined {
  if (!isObject(block)) return undefined;
  const { type, text, mimeType, data, resource } = block;
  if (type === 'image') return { kind: 'image', note: mediaNote('Image', mimeType, data) };
  if (type === 'audio') return { kind: 'audio', note: mediaNote('Audio', mimeType, data) };
  if (type === 'resource' && isObject(resource)) {
    if (typeof resource.text === 'string') return undefined;
    return { kind: 'file', note: mediaNote('File', resource.mimeType, resource.blob) };
  }
  if (type === 'resource_link' || type === 'text' || typeof text === 'string') return undefined;
  // A block of an unknown kind that names a media type may hold base64.
  if (typeof mimeType !== 'string') return undefined;
  return { kind: 'file', note: mediaNote(typeof type === 'string' ? oneLine(type, 40) : 'File', mimeType, data) };
}

function blockText(block: Json, clean: (value: Json) => Json): string {
  if (typeof block === 'string') return block;
  if (!isObject(block)) return JSON.stringify(clean(block));
  const media = mediaIn(block);
  if (media) return media.note;
  const { type, text, resource } = block;
  if (type === 'resource' && isObject(resource)) return String(resource.text);
  if (type === 'resource_link') {
    const parts = [block.title ?? block.name, block.uri, block.description].filter((part) => typeof part === 'string');
    return `[Link: ${parts.join(' | ')}]`;
  }
  if (typeof text === 'string') return text;
  if (type === 'text') return text === undefined || text === null ? '' : JSON.stringify(clean(text));
  return JSON.stringify(clean(block));
}

/** An object or array written as JSON becomes one. Anything else stays text: "1.10" may be a version. */
function parseWithoutLoss(text: string): Json {
  const value = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  return value === undefined || nestsDeeperThan(value) || quoteInexactNumbers(text) !== text ? text : value;
}
