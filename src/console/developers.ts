import type { RegisteredApp } from '../apps/app.ts';
import type { Registry } from '../apps/registry.ts';
import { notFound, TurnpikeError } from '../errors.ts';
import type { Store } from '../store/store.ts';
import type { Session } from './passes.ts';

/** A field that the registry gains later stays the operator's until it is named here. */
const EDITABLE = new Set([
  ...['name', 'tagline', 'description', 'icon', 'category'],
  ...['production', 'development', 'redirect_uris', 'scopes'],
]);

const MADE_PER_KEPT_APP = 5;

/** To a developer, another's app looks like one that does not exist. */
export async function appFor({ developer_id }: Session, apps: Registry, clientId: string): Promise<RegisteredApp> {
  const app = await apps.read(clientId);
  if (developer_id !== null && app.developer_id !== developer_id) throw notFound('app');
  return app;
}

/** Cards show the name, so it stays the one that was reviewed. */
export function requireEditable(fields: { name?: string }, app?: RegisteredApp): void {
  const locked = Object.keys(fields).find((field) => !EDITABLE.has(field));
  if (locked) throw new TurnpikeError('forbidden', `${locked}: only the operator can set this.`);
  if (app && (fields.name ?? app.name) !== app.name) requireDraft(app, 'rename');
}

export function requireDraft({ status }: RegisteredApp, verb: string): void {
  if (status !== 'draft') throw new TurnpikeError('forbidden', `You can ${verb} an app only while it is a draft.`);
}

/** A deleted app keeps its slug, so that no other inherits the rules that name it. */
export async function requireRoomForApp({ db }: Store, developerId: string, limit: number): Promise<void> {
  const made = await db.selectFrom('apps').select('status').where('developer_id', '=', developerId).execute();
  if (made.length >= limit * MADE_PER_KEPT_APP) {
    throw new TurnpikeError(
      'forbidden',
      `You have made ${made.length} apps, with deleted ones. Ask the operator for more.`,
    );
  }
  if (made.filter(({ status }) => status !== 'deleted').length < limit) return;
  throw new TurnpikeError('forbidden', `A developer can have ${limit} apps. Delete a draft first.`);
}

export function requireNotSuspended({ status }: RegisteredApp): void {
  if (status === 'suspended') throw new TurnpikeError('forbidden', 'The app is suspended, so it is sent nothing.');
}

/** One statement, so that it cannot undo what the operator decides at the same moment. */
export async function setInReview(store: Store, clientId: string, inReview: boolean): Promise<void> {
  const settled = () => new TurnpikeError('forbidden', 'The operator has already decided on this app.');
  await store.transaction(
    (db) =>
      db
        .updateTable('apps')
        .set({ status: inReview ? 'in_review' : 'draft', updated_at: Date.now() })
        .where('client_id', '=', clientId)
        .where('status', 'in', ['draft', 'in_review'])
        .returning('status')
        .executeTakeFirstOrThrow(settled),
    { durable: true },
  );
}
