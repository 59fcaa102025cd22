import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { cut } from '../../util/text.ts';
import type { CallResult } from './transcript.ts';

export function valueText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** A result no longer than the model may be given. What is cut is not kept, so a chat stays small. */
export function boundedResult(value: Json, maxChars: number): CallResult {
  const text = valueText(value);
  if (text.length <= maxChars) return { status: 'ok', value };
  return { status: 'ok', value: cut(text, maxChars), cutFrom: text.length };
}

export function cutNote(cutFrom: number): string {
  return `[The result was cut: it had ${cutFrom} characters, and only the start is shown.]`;
}

/** A result as clients are shown it. */
export function outputOf(result: CallResult): Json {
  switch (result.status) {
    case 'ok':
      return result.cutFrom ? `${result.value}\n${cutNote(result.cutFrom)}` : result.value;
    case 'denied':
      return { success: false, denied: true, error: result.error };
    case 'failed':
      return { success: false, error: result.error };
    default:
      return { success: false, outcome: result.status, error: result.error };
  }
}

const WEB_OR_RELATIVE_URL = /^(https?:\/\/|\/)/i;

/** Links that a client may draw as buttons. Other schemes could run script, so they are left out. */
export function linksOf(output: Json): JsonObject[] {
  if (!isObject(output) || !Array.isArray(output.links)) return [];
  return output.links.filter(isObject).flatMap((item) => {
    const [label, url] = [item.label ?? item.name, item.url ?? item.link];
    if (typeof label !== 'string' || typeof url !== 'string' || !WEB_OR_RELATIVE_URL.test(url)) return [];
    const { icon, kind } = item;
    return { label, url, ...(typeof icon === 'string' && { icon }), ...(typeof kind === 'string' && { kind }) };
  });
}
