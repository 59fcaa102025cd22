import { isObject, type Json, parseJson } from '../../util/json.ts';
import { quoteInexactNumbers } from '../../util/numbers.ts';
import { oneLine } from '../../util/text.ts';
import { isScreenUri, mediaNote } from './sanitize.ts';

const STARTS_AS_JSON = /^\s*(?:[[{"\d-]|true|false|null)/;
/** A failed parse is slow, so after this many no block is taken for JSON. */
const MAX_FAILED_PARSES = 100;

type Clean = (value: Json) => Json;

/** A `ui://` resource, or a link to one, is an interface for the screen. */
export function isForScreen(block: Json): boolean {
  return isObject(block) && isScreenUri((isObject(block.resource) ? block.resource : block).uri);
}

/** Adds what the blocks say and structured content does not. Text comes first, so that a cut result keeps it. */
export function withBlocks(data: Json, blocks: Json[], clean: Clean): Json {
  if (blocks.length === 0) return data;
  const cleanData = clean(data);
  const json = JSON.stringify(cleanData);
  const strings = stringsIn(cleanData);
  let copies: Set<string> | undefined;
  let failedParses = 0;
  function isCopy(text: string): boolean {
    if (text === json) return true;
    if (failedParses === MAX_FAILED_PARSES || !STARTS_AS_JSON.test(text)) return false;
    if (parseJson(text) === undefined) {
      failedParses++;
      return false;
    }
    copies ??= copiesOf(cleanData);
    return copies.has(sortedJson(clean(JSON.parse(quoteInexactNumbers(text)))));
  }
  const texts: string[] = [];
  const _resources: string[] = [];
  for (const block of blocks) {
    const text = blockText(block, clean);
    const { type, uri } = isObject(block) ? block : {};
    const content = String(clean(type === 'resource_link' && typeof uri === 'string' ? uri : text));
    if (!content.trim() || strings.has(content) || isCopy(text)) continue;
    (type === 'resource' || type === 'resource_link' ? _resources : texts).push(text);
  }
  const before = texts.length > 0 ? { _text: texts.join('\n\n') } : undefined;
  const after = _resources.length > 0 ? { _resources } : undefined;
  if (!before && !after) return data;
  const canMerge = isObject(data) && !('_text' in data || '_resources' in data);
  return { ...before, ...(canMerge ? data : { result: data }), ...after };
}

/** What a text block may repeat. Python's SDK wraps a list in `{result}`, and sends a block for each item. */
function copiesOf(data: Json): Set<string> {
  const members = isObject(data) ? Object.values(data) : [];
  const [inner = data] = members.length === 1 ? members : [];
  return new Set([data, inner, ...(Array.isArray(inner) ? inner : [])].map(sortedJson));
}

/** JSON that is the same whatever the order of keys. Unlike RFC 8785, it takes half of a character too. */
function sortedJson(value: Json): string {
  return JSON.stringify(value, (_, part) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );
}

function stringsIn(value: Json, found = new Set<string>()): Set<string> {
  if (typeof value === 'string') found.add(value);
  else if (value && typeof value === 'object') for (const member of Object.values(value)) stringsIn(member, found);
  return found;
}

/** The kind of media in a block, if it has any, and the note that the model gets in its place. */
export function mediaIn(block: Json): { kind: 'image' | 'audio' | 'file'; note: string } | undefined {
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

export function blockText(block: Json, clean: Clean): string {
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
