import { SEARCH_TOOL } from '../../tools/search/source.ts';
import { shapeOfValue } from '../../util/shape.ts';
import { HOUR_MS } from '../../util/time.ts';
import type { Call } from '../calls/call.ts';
import { valueText } from '../calls/result.ts';
import type { Entry } from '../chats/transcript.ts';
import { shortened } from './window.ts';

/** After a pause this long, a provider has most likely dropped the chat from its cache. */
const CACHE_LIFETIME_MS = HOUR_MS;
/** A shorter result costs little more than the note that would replace it. */
const LONG_RESULT_CHARS = 2_000;

/** Where the last exchange before the latest long pause begins. */
function startOfRecent(window: readonly Entry[], now: number): number {
  let later = now;
  const paused = window.findLastIndex((entry) => {
    const at = (entry.kind === 'step' && entry.record?.at) || later;
    const pauseMs = later - at;
    later = at;
    return pauseMs > CACHE_LIFETIME_MS;
  });
  return window.findLastIndex((entry, index) => index < paused && entry.kind === 'user');
}

function byId(call: Call): Call {
  if (call.state !== 'done' || call.result.status !== 'ok' || call.name === SEARCH_TOOL.name) return call;
  const { value, cutFrom, shape } = call.result;
  const canBeLoaded = !cutFrom || shape;
  if (!canBeLoaded || valueText(value).length <= LONG_RESULT_CHARS) return call;
  return shortened({ ...call, result: { ...call.result, shape: shape ?? shapeOfValue(value) } });
}

/**
 * Long results from earlier in the chat give way to their start, shape and id, by which a script can load them. Changing
 * a prompt empties its cache, so this happens only after a pause that has emptied it anyway.
 */
export function withOldResultsById(window: readonly Entry[], now: number): readonly Entry[] {
  const recent = startOfRecent(window, now);
  if (recent <= 0) return window;
  return window.map((entry, index) => {
    if (index >= recent || entry.kind !== 'step') return entry;
    const parts = entry.parts.map((part) => (part.type === 'call' ? byId(part) : part));
    return parts.some((part, at) => part !== entry.parts[at]) ? { ...entry, parts } : entry;
  });
}
