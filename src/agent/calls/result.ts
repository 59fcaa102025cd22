import type { Attachment } from '../../files/attachment.ts';
import type { ViewRef } from '../../protocol/views.ts';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { cut } from '../../util/text.ts';

/** What is only for the screen. The model never reads it. */
export interface ScreenPart {
  links?: JsonObject[];
  view?: ViewRef;
}

/** A result as the chat stores it. The whole value of a long one is stored apart, so that a chat stays small. */
export type CallResult =
  /** `value` is what the model reads. `cutFrom` is the length of the whole value, if that was too long, and `shape` is set if it is stored. */
  | { status: 'ok'; value: Json; cutFrom?: number; shape?: string; screen?: ScreenPart; attachments?: Attachment[] }
  /** `cause` is that of `CallOutcome`. */
  | { status: 'failed' | 'unknown' | 'denied' | 'not_run'; error: string; cause?: string };

export const NOT_RUN = 'This call was not run. ';

export const notRun = (why: string): CallResult => ({ status: 'not_run', error: NOT_RUN + why });

export const DENIED: CallResult = { status: 'denied', error: 'The user rejected this call, so it was not run.' };

/** A read with no answer has failed. A write with no answer may have happened, so its outcome is unknown. */
export function lostResult({ readOnly }: { readOnly: boolean }, why: string): CallResult {
  if (readOnly) return { status: 'failed', error: why };
  const warning = 'The outcome is unknown: the action may have happened. Check before trying it again.';
  return { status: 'unknown', error: `${why} ${warning}` };
}

export function valueText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Splits a tool's whole value into the part for the model, of at most `maxChars`, and the part for the screen. */
export function okResult(whole: Json, maxChars: number): CallResult {
  const text = valueText(whole);
  if (text.length > maxChars) return { status: 'ok', value: cut(text, maxChars), cutFrom: text.length };
  const screen = screenPartOf(whole);
  return { status: 'ok', value: whole, ...(screen && { screen }) };
}

export function resultChars(result: CallResult): number {
  if (result.status === 'ok' && result.attachments) return Number.POSITIVE_INFINITY;
  return result.status === 'ok' ? (result.cutFrom ?? valueText(result.value).length) : result.error.length;
}

export function cutNote(cutFrom: number): string {
  return `[The result was cut: it had ${cutFrom} characters, and only the start is shown.]`;
}

/** A result's `output`, as clients are shown it. */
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

/** The links that a client may draw as buttons. Other schemes could run script, so they are left out. */
export function screenPartOf(value: Json): ScreenPart | undefined {
  if (!isObject(value) || !Array.isArray(value.links)) return undefined;
  const links = value.links.filter(isObject).flatMap((item) => {
    const [label, url] = [item.label ?? item.name, item.url ?? item.link];
    if (typeof label !== 'string' || typeof url !== 'string' || !WEB_OR_RELATIVE_URL.test(url)) return [];
    const { icon, kind } = item;
    return { label, url, ...(typeof icon === 'string' && { icon }), ...(typeof kind === 'string' && { kind }) };
  });
  return links.length > 0 ? { links } : undefined;
}
