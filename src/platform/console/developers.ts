import type { Store } from '../../infra/store/store.ts';
import { notFound, TurnpikeError } from '../../util/errors.ts';
import type { AppChanges, RegisteredApp } from '../apps/app.ts';
import type { Registry } from '../apps/registry.ts';
import type { Session } from './sessions.ts';

/** The fields that a developer may set. Any other, including one added later, is for the operator alone. */
const EDITABLE = new Set([
  'name',
  'tagline',
  'description',
  'icon',
  'category',
  'developer_name',
  'production',
  'development',
  'redirect_uris',
  'scopes',
]);

const CREATED_PER_ALLOWED_APP = 5;

/** To a developer, another's app looks like one that does not exist. */
export async function appFor({ developer_id }: Session, apps: Registry, clientId: string): Promise<RegisteredApp> {
  const app = await apps.read(clientId);
  if (developer_id !== null && app.developer_id !== developer_id) throw notFound('app');
  return app;
}

export function requireEditable(fields: object): void {
  const locked = Object.keys(fields).find((field) => !EDITABLE.has(field));
  if (locked) throw new TurnpikeError('forbidden', `${locked}: only the operator can set this.`);
}

/** After review, a developer may not change an app's name or their own, or add URLs or scopes. Removing them is allowed. */
export function requireAsReviewed(changes: AppChanges, app: RegisteredApp): void {
  if (app.status === 'draft') return;
  const isNew = (value: string | undefined, ...reviewed: unknown[]) => value !== undefined && !reviewed.includes(value);
  const [field] = [
    ...(['name', 'developer_name'] as const).filter((name) => isNew(changes[name], app[name])),
    ...(['mcp_url', 'webhook_url', 'app_url'] as const)
      .filter((url) => isNew(changes.production?.[url], app.production[url]))
      .map((url) => `production.${url}`),
    ...(['redirect_uris', 'scopes'] as const).filter((list) =>
      changes[list]?.some((item) => isNew(item, ...app[list])),
    ),
  ];
  if (!field) return;
  const remedy = app.status === 'in_review' ? 'Withdraw the app first.' : 'Ask the operator to make the change.';
  throw new TurnpikeError('forbidden', `${field}: a new value needs a new review. ${remedy}`);
}

export function requireDeletable({ status }: RegisteredApp): void {
  if (status !== 'draft') throw new TurnpikeError('forbidden', 'You can delete an app only while it is a draft.');
}

/** Deleted apps are limited too, since each keeps its slug for good. */
export async function requireRoomForApp({ db }: Store, developerId: string, limit: number): Promise<void> {
  const made = await db.selectFrom('apps').select('status').where('developer_id', '=', developerId).execute();
  if (made.length >= limit * CREATED_PER_ALLOWED_APP) {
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
