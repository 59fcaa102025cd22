import type { ModelMessage } from '../../models/model.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Note } from '../../protocol/notes.ts';
import { callsOf, type Entry } from '../chats/transcript.ts';

/** What the host has said of this visitor. It ends the instructions, so that all before it is the same across a tenant. */
export function aboutVisitor({ name, ownInstructions }: Visitor): string[] {
  // Users choose their own names, so a name is quoted.
  return [name && `The user's name is ${JSON.stringify(name)}.`, ownInstructions].flatMap((text) => text || []);
}

/**
 * The visitor's notes, as a message of theirs that opens the chat. A note whose `remember` call the model can still see
 * is left out, so that making one does not change the prefix that the provider has cached.
 */
export function notesMessage(notes: readonly Note[], shown: readonly Entry[]): ModelMessage[] {
  if (notes.length === 0) return [];
  const seen = new Set(shown.flatMap((entry) => (entry.kind === 'step' ? callsOf(entry).map(({ id }) => id) : [])));
  const lines = notes.filter(({ id }) => !seen.has(id)).map(({ id, text }) => `- ${text} (id: ${id})`);
  const text = `Notes that I had you remember earlier:\n${lines.join('\n')}`;
  return lines.length > 0 ? [{ role: 'user', parts: [{ type: 'text', text }] }] : [];
}
