// What a view tells the model. It waits in the chat's memory, and goes with the visitor's next message.
import type { Source } from '../../tools/source.ts';
import { withResult } from '../approvals/taint.ts';
import type { ChatMemory } from '../chats/transcript.ts';
import type { StoredView } from './stored-view.ts';

/** The model hears from the views that spoke last. */
const MAX_VIEWS = 4;

/** Replaces what the view said before. Empty text takes it back. */
export function setViewContext(memory: ChatMemory, view: StoredView, source: Source, text: string): void {
  const others = memory.viewContexts?.filter(({ viewId }) => viewId !== view.id) ?? [];
  const label = `the view of ${view.title} (${source.name})`;
  const own = { viewId: view.id, source: { id: source.id, thirdParty: source.traits.thirdParty }, label, text };
  memory.viewContexts = (text ? [...others, own] : others).slice(-MAX_VIEWS);
}

/** Returns the texts for a new message. Each counts as a third party's result, whoever's view it is. */
export function takeViewContexts(memory: ChatMemory): string[] {
  const { viewContexts = [], taint } = memory;
  memory.viewContexts = undefined;
  const before = { readOnly: true, tainted: taint.apps.length > 0, afterUntrustedText: taint.read.length > 0 };
  return viewContexts.map(({ source, label, text }) => {
    const untrusted = { level: 'third_party', label, source: source.id } as const;
    memory.taint = withResult(memory.taint, { ...before, source }, untrusted, text.length);
    return `From ${label}:\n${text}`;
  });
}
