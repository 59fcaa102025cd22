import type { Json } from '../../util/json.ts';
import { asEscapes } from '../../util/text.ts';

/** The page as JSON text, or empty if the request describes none. */
export function pageContextText(context: Json | undefined): string {
  const text = JSON.stringify(context ?? null);
  return ['null', '{}', '[]', '""'].includes(text) ? '' : text;
}

/** The same JSON with only printable ASCII, fit for a header. */
export function asciiJson(json: string): string {
  return json.replace(/[\x7f-\uffff]+/g, asEscapes);
}

export function fitsHeader(json: string, maxBytes: number): boolean {
  return json.length <= maxBytes && asciiJson(json).length <= maxBytes;
}
