import { isObject, type Json } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { mediaNote } from './sanitize.ts';

/** Adds the links and embedded resources that structured content lacks. Text blocks beside it are only a copy of it. */
export function withResources(data: Json, blocks: Json[], clean: (value: Json) => Json): Json {
  const found = blocks.flatMap((block) => {
    const content = resourceContent(block);
    return content ? [{ block, content }] : [];
  });
  if (found.length === 0) return data;
  const alreadyInData = stringsIn(clean(data));
  const _resources = found
    .filter(({ content }) => !alreadyInData.has(content))
    .map(({ block }) => blockText(block, clean));
  return _resources.length === 0 ? data : { ...(isObject(data) ? data : { result: data }), _resources };
}

/** A link's URI or an embedded resource's text, unless that is a widget for the screen. */
function resourceContent(block: Json): string | undefined {
  if (!isObject(block)) return undefined;
  const { uri, text } = isObject(block.resource) ? block.resource : block;
  const content = block.type === 'resource_link' ? uri : block.type === 'resource' && text;
  return typeof content === 'string' && !(typeof uri === 'string' && uri.startsWith('ui://')) ? content : undefined;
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

export function blockText(block: Json, clean: (value: Json) => Json): string {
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
