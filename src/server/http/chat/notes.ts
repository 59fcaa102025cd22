import { z } from 'zod';
import { deleteNote } from '../../../platform/memory/notes.ts';
import { identifier } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';

/** These work with `memory` off too, so that a visitor can still see and delete what was kept. */
export function noteRoutes(app: App, { store }: Runtime): void {
  app.get('/sveda/notes', async ({ visitor }) => ({ notes: visitor.notes ?? [] }));

  app.delete('/sveda/notes/:id', { schema: { params: z.object({ id: identifier(64) }) } }, (request, reply) =>
    noContentAfter(reply, deleteNote(store, request.visitor, request.params.id)),
  );
}
