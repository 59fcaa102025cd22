// A chat's stored JSON. It keeps format 11's keys, since replicas of two versions share chats during an upgrade.
import { NO_TAINT, type UntrustedText, withResult, withText } from '../approvals/taint.ts';
import { type Call, wasRun } from '../calls/call.ts';
import { resultChars, screenPartOf } from '../calls/result.ts';
import { type ChatMemory, callsOf, type Entry } from './transcript.ts';

export function parseMemory(json: string): ChatMemory {
  const { doubted, exposure, untrusted, ...memory } = JSON.parse(json);
  const taint = { ...NO_TAINT, ...untrusted, apps: exposure.apps, fetchedAfterApp: exposure.steered };
  return { ...memory, unknownOutcomeTools: doubted, taint };
}

export function memoryJson({ unknownOutcomeTools: doubted, taint, ...memory }: ChatMemory): string {
  const { apps, fetchedAfterApp: steered, ...untrusted } = taint;
  const viewCalls = memory.viewCalls?.filter((entry) => callsOf(entry).some(({ result }) => !result));
  return JSON.stringify({ ...memory, viewCalls, doubted, exposure: { apps, steered }, untrusted });
}

/** Format 11 recorded only apps' results. Its other results count as unvetted, and so does what a summary stands for. */
export function upgradeTaint(memory: ChatMemory, window: readonly Entry[]): void {
  const { taintCovers = 0, windowStart } = memory;
  if (taintCovers === windowStart + window.length) return;
  const wasCompacted = windowStart > taintCovers;
  let { taint } = memory;
  for (const source of taint.apps)
    taint = withText(taint, { level: 'third_party', label: "an app's answer", source, spares: 'source' });
  if (wasCompacted)
    taint = { ...withText(taint, { level: 'unvetted', label: 'the start of this chat' }), fetchedAfterText: [''] };
  let hasRead = wasCompacted || memory.taint.read.length > 0;
  // The last entry that is accounted for may have had open calls.
  for (const entry of window.slice(Math.max(Math.min(taintCovers - windowStart, window.length) - 1, 0))) {
    const afterUntrustedText = hasRead;
    if (entry.kind === 'user' && entry.attachments?.length)
      taint = withText(taint, { level: 'third_party', label: 'an attached file' });
    for (const call of callsOf(entry).filter(wasRun)) {
      const { source, result } = call;
      if (source && result)
        taint = withResult(taint, { ...call, source, afterUntrustedText }, textOfFormat11(call), resultChars(result));
    }
    hasRead ||= callsOf(entry).some(wasRun) || (entry.kind === 'user' && Boolean(entry.attachments?.length));
  }
  memory.taint = taint;
}

function textOfFormat11({ name, title, source }: Call): UntrustedText {
  const text = { label: `${title} (${source?.name})`, source: source?.id, tool: name };
  return source?.clientId ? { ...text, level: 'third_party', spares: 'source' } : { ...text, level: 'unvetted' };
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
  if (call.state !== 'done' && call.resultText === undefined) {
    Object.assign(call, { resultText: textOfFormat11(call), afterUntrustedText: true });
  }
  if (call.result?.status === 'ok') call.result.screen ??= screenPartOf(call.result.value);
  return call;
}
