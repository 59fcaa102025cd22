import { cut } from '../../util/text.ts';
import type { Call } from '../calls/call.ts';
import { valueText } from '../calls/result.ts';
import { callsOf, type Entry } from '../chats/transcript.ts';

/** Low enough for JSON and for scripts that take three bytes a character. */
export const BYTES_PER_TOKEN = 3;
/** A result is never shortened past this. */
const SHORTEST_RESULT_CHARS = 200;

const sizes = new WeakMap<Entry, number>();

const jsonBytes = (value: unknown) => Buffer.byteLength(JSON.stringify(value) ?? '');
const screenBytes = (entry: Entry) =>
  callsOf(entry).reduce((sum, { result }) => sum + (result?.status === 'ok' ? jsonBytes(result.screen) : 0), 0);

/** Each entry's size in bytes. Sizes are cached, except that of the last entry, which can still grow. */
function sizesOf(window: readonly Entry[]): number[] {
  return window.map((entry, index) => {
    const bytes =
      sizes.get(entry) ??
      (entry.kind === 'calls' ? 0 : jsonBytes({ ...entry, record: undefined }) - screenBytes(entry));
    if (index < window.length - 1) sizes.set(entry, bytes);
    return bytes;
  });
}

export function bytesOf(window: readonly Entry[]): number {
  return sizesOf(window).reduce((sum, bytes) => sum + bytes, 0);
}

/** The index of the earliest user message from which the rest of the window fits `room`, or else of the last one. */
export function startWithin(window: readonly Entry[], room: number): number {
  let start = 0;
  let remaining = bytesOf(window);
  for (const [index, bytes] of sizesOf(window).entries()) {
    if (window[index]?.kind === 'user') {
      start = index;
      if (remaining <= room) break;
    }
    remaining -= bytes;
  }
  return start;
}

export function shortened(call: Call): Call {
  if (call.state !== 'done') return call;
  const { result } = call;
  if (result.status !== 'ok' && result.status !== 'failed') return call;
  const text = result.status === 'ok' ? valueText(result.value) : result.error;
  if (text.length <= SHORTEST_RESULT_CHARS) return call;
  const value = cut(text, SHORTEST_RESULT_CHARS);
  if (result.status !== 'ok') return { ...call, result: { status: 'failed', error: value } };
  return { ...call, result: { status: 'ok', value, cutFrom: result.cutFrom ?? text.length, shape: result.shape } };
}

/** For one exchange that is too large by itself: a copy whose oldest results are cut short, until it fits `room`. */
export function shortenResults(window: readonly Entry[], room: number): readonly Entry[] {
  let excess = bytesOf(window) - room;
  if (excess <= 0) return window;
  return window.map((entry) => {
    if (entry.kind !== 'step' || excess <= 0 || callsOf(entry).length === 0) return entry;
    const parts = entry.parts.map((part) => {
      if (part.type !== 'call' || excess <= 0) return part;
      const short = shortened(part);
      excess -= jsonBytes(part) - jsonBytes(short);
      return short;
    });
    return { ...entry, parts };
  });
}
