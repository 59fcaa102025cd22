import type { HeldChat } from '../chats/held-chat.ts';
import { type Entry, pageContextOf } from '../chats/transcript.ts';

/** Low enough for JSON and for scripts that take three bytes a character. */
const BYTES_PER_TOKEN = 3;
/** The rest of the context is left for the answer. */
const PROMPT_SHARE = 0.85;
/** Trimming well past the limit keeps the prefix, and so the provider's cache, the same for many turns. */
const KEPT_SHARE = 0.6;

const sizes = new WeakMap<Entry, number>();

/** The last entry can still grow, so only the others are remembered. */
function bytesOf(entry: Entry, settled: boolean): number {
  const bytes = sizes.get(entry) ?? Buffer.byteLength(JSON.stringify(entry));
  if (settled) sizes.set(entry, bytes);
  return bytes;
}

function measure(window: readonly Entry[]): { each: number[]; total: number } {
  const each = window.map((entry, index) => bytesOf(entry, index < window.length - 1));
  return { each, total: each.reduce((sum, bytes) => sum + bytes, 0) };
}

/** Drops the oldest exchanges until `share` of the window is left. The latest always stays. False if none went. */
export function shrinkWindow(chat: HeldChat, share: number): boolean {
  const { window } = chat;
  const { each, total } = measure(window);
  let start = 0;
  let remaining = total;
  for (const [index, entry] of window.entries()) {
    if (entry.kind === 'user') {
      start = index;
      if (remaining <= total * share) break;
    }
    remaining -= each[index] ?? 0;
  }
  const first = window[start];
  if (start === 0 || first?.kind !== 'user') return false;
  // The page may have been described only in a message that is now dropped.
  const pageContext = pageContextOf(window.slice(0, start + 1));
  if (pageContext) first.pageContext = pageContext;
  chat.touch(first);
  chat.memory.windowStart += start;
  return true;
}

/** Shrinks the window if it would not fit beside `fixedBytes` of instructions and tools. */
export function fitWindow(chat: HeldChat, contextTokens: number, fixedBytes: number): boolean {
  const room = contextTokens * BYTES_PER_TOKEN * PROMPT_SHARE - fixedBytes;
  const { total } = measure(chat.window);
  return total > room && shrinkWindow(chat, (room * KEPT_SHARE) / total);
}
