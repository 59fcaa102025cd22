import { z } from 'zod';
import type { Limits } from '../../infra/limits.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Note } from '../../protocol/notes.ts';
import { ToolError } from '../../tools/functions/errors.ts';
import { type BuiltinDefinition, defineTool } from '../../tools/functions/source.ts';
import { oneLine } from '../../util/text.ts';
import { changeNotes, deleteNote, findNote, readNotes } from './notes.ts';

/** What a model reads and a card would not show. The two joiners stay, since some languages need them. */
const INVISIBLE = /(?![\u200c\u200d])\p{Default_Ignorable_Code_Point}/gu;
const MAY_BE_PLANTED =
  'Check that these are your words. The assistant has read text that an outsider could have written:';

function rememberTool(store: Store, limits: Limits['notes']): BuiltinDefinition<{ note: string }> {
  function requireRoom(notes: readonly Note[], text: string): void {
    if (notes.some((note) => note.text === text)) throw new ToolError('This is remembered already.');
    if (notes.length < limits.count) return;
    throw new ToolError(`There is room for ${limits.count} notes. Ask the user which one to forget.`);
  }
  return {
    name: 'remember',
    title: 'Remember a note',
    description:
      'Keeps one short note about the user for later chats, such as a lasting preference. ' +
      'Use it when they ask you to remember something.',
    inputSchema: z.strictObject({ note: z.string().max(limits.chars).describe("One sentence, in the user's voice.") }),
    alwaysAsks: true,
    results: 'trusted',
    async card(input, { visitor, untrustedText }) {
      const note = oneLine(input.note.replace(INVISIBLE, ''), limits.chars);
      if (!/[^\s\p{Join_Control}]/u.test(note)) throw new ToolError('note: must not be blank');
      requireRoom(await readNotes(store.db, visitor), note);
      const warnings = untrustedText.length > 0 ? [`${MAY_BE_PLANTED} ${untrustedText.join('; ')}.`] : [];
      return { input: { note }, details: ['The assistant will read this note in all your chats.', ...warnings] };
    },
    async run({ note: text }, { visitor, callId: id }) {
      await changeNotes(store, visitor, (notes) => {
        requireRoom(notes, text);
        return [...notes, { id, text, createdAt: new Date().toISOString() }];
      });
      return { id };
    },
  };
}

export function memoryTools(store: Store, limits: Limits['notes']): BuiltinDefinition<unknown>[] {
  const forget = defineTool({
    name: 'forget',
    title: 'Forget a note',
    description: 'Deletes one of the notes that the user had you remember.',
    inputSchema: z.strictObject({ id: z.string() }),
    results: 'trusted',
    preview: async ({ id }, { visitor }) => [`The note: ${findNote(await readNotes(store.db, visitor), id).text}`],
    run: ({ id }, { visitor }) => deleteNote(store, visitor, id),
  });
  return [rememberTool(store, limits), forget];
}
