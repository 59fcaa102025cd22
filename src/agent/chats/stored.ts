// Reads a chat's stored JSON. What format 11 wrote is upgraded here, since rewriting every chat would stall a start.
import type { Call } from '../calls/call.ts';
import { screenPartOf } from '../calls/result.ts';
import type { ChatMemory, Entry } from './transcript.ts';

export function parseMemory(json: string): ChatMemory {
  const { doubted, exposure, ...memory } = JSON.parse(json);
  if (!exposure) return memory;
  return { ...memory, unknownOutcomeTools: doubted, taint: { apps: exposure.apps, tainted: exposure.steered } };
}

export function parseEntry(json: string): Entry {
  const entry: Entry = JSON.parse(json);
  if (entry.kind === 'step') entry.parts = entry.parts.map((part) => (part.type === 'call' ? upgraded(part) : part));
  return entry;
}

function upgraded({ steered, ...call }: Call & { steered?: boolean }): Call {
  if (steered) call.tainted = true;
  if (call.source?.id === 'page') call.source.browserDecides = true;
  if (call.result?.status === 'ok') call.result.screen ??= screenPartOf(call.result.value);
  return call;
}
