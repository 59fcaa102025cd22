// A chat's stored JSON. It keeps format 11's keys, since replicas of two versions share chats during an upgrade.
import type { Call } from '../calls/call.ts';
import { screenPartOf } from '../calls/result.ts';
import type { ChatMemory, Entry } from './transcript.ts';

export function parseMemory(json: string): ChatMemory {
  const { doubted, exposure, ...memory } = JSON.parse(json);
  return { ...memory, unknownOutcomeTools: doubted, taint: { apps: exposure.apps, tainted: exposure.steered } };
}

export function memoryJson({ unknownOutcomeTools: doubted, taint, ...memory }: ChatMemory): string {
  return JSON.stringify({ ...memory, doubted, exposure: { apps: taint.apps, steered: taint.tainted } });
}

export function parseEntry(json: string): Entry {
  const entry: Entry = JSON.parse(json);
  if (entry.kind === 'step') entry.parts = entry.parts.map((part) => (part.type === 'call' ? upgraded(part) : part));
  return entry;
}

/** Gives a call that format 11 stored the fields that it lacks. */
function upgraded({ steered, ...call }: Call & { steered?: boolean }): Call {
  if (steered) call.tainted = true;
  if (call.source?.id === 'page') Object.assign(call.source, { browserDecides: true });
  if (call.source?.clientId) Object.assign(call.source, { thirdParty: true, alwaysAllow: 'installation' });
  if (call.result?.status === 'ok') call.result.screen ??= screenPartOf(call.result.value);
  return call;
}
