import { deleteNote } from '../../../platform/memory/notes.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';
import { idParams } from '../platform/params.ts';

/** These work with `memory` off too, so that a visitor can still see and delete what was kept. */
export function noteRoutes(app: App, { store }: Runtime): void {
  app.get('/sveda/notes', async ({ visitor }) => ({ notes: visitor.notes ?? [] }));

  app.delete('/sveda/notes/:id', { schema: { params: idParams } }, (request, reply) =>
    noContentAfter(reply, deleteNote(store, request.visitor, request.params.id)),
  );
}
