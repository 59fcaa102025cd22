import { setImmediate as otherWork } from 'node:timers/promises';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import { slugify } from '../../tools/naming.ts';
import { notFound, TurnpikeError } from '../../util/errors.ts';
import { newId, newSecret } from '../../util/ids.ts';
import { sha256 } from '../../util/json.ts';
import { requireUnchanged } from '../../util/unchanged.ts';
import type { Keyring } from '../identity/keyring.ts';
import {
  type AppChanges,
  type AppWithSecret,
  type AppWithWebhookSecret,
  type CreatedApp,
  type NewApp,
  type RegisteredApp,
  toApp,
} from './app.ts';
import { listInstallations, removeInstallations } from './installations.ts';
import { appRows, findApp } from './rows.ts';
import { requireKnownScopes } from './scopes.ts';

/** Leaves room in a slug for a number that tells it from others. */
const STEM_CHARS = 18;
const UNINSTALLS_AT_ONCE = 50;

const BLANK = { production: '{}', development: '{}', listing: '{}', redirect_uris: '[]', scopes: '[]' };

interface Dependencies {
  store: Store;
  /** Policies and rules name tools by their prefix, so no app may have that of a configured server. */
  serverSlugs: readonly string[];
  keyring: Keyring;
  scopes: Record<string, string>;
}

/** The apps that tenants can install. */
export class Registry {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async checkServerSlugs(): Promise<void> {
    for (const slug of this.#deps.serverSlugs) {
      if (!(await appRows(this.#deps.store.db).where('slug', '=', slug).executeTakeFirst())) continue;
      throw new TurnpikeError('invalid_setting', `servers: an app has the tool prefix "${slug}". Rename the server.`);
    }
  }

  async create({ slug, ...app }: NewApp, status?: RegisteredApp['status']): Promise<CreatedApp> {
    const client_id = newId('app');
    const secrets = { client_secret: newSecret('sk'), webhook_secret: newSecret('whsec') };
    const now = Date.now();
    const values = {
      client_id,
      name: app.name,
      developer_id: null,
      test_tenant_id: null,
      review_summary: null,
      status_reason: null,
      created_at: now,
      updated_at: now,
      status: status ?? (app.developer_id ? 'draft' : 'published'),
      secret_hash: sha256(secrets.client_secret),
      replaced_secret_hash: null,
      webhook_secret: this.#deps.keyring.seal(secrets.webhook_secret, client_id),
      ...this.#columns(app, BLANK),
    };
    const row = await durably(this.#deps.store, (db) => this.#insert(db, values, slug));
    return { ...toApp(row), ...secrets };
  }

  async read(clientId: string): Promise<RegisteredApp> {
    return toApp(await findApp(this.#deps.store.db, clientId));
  }

  list({ developer_id, ...page }: PageQuery & { developer_id?: string }): Promise<Page<RegisteredApp>> {
    const rows = appRows(this.#deps.store.db);
    return readPage(developer_id ? rows.where('developer_id', '=', developer_id) : rows, 'client_id', page, toApp);
  }

  update(clientId: string, { if_updated_at, if_unchanged, ...changes }: AppChanges): Promise<RegisteredApp> {
    return this.#change(clientId, (row) => {
      if (if_updated_at && Date.parse(if_updated_at) !== row.updated_at) {
        throw new TurnpikeError('app_changed', 'The app has changed since you read it. Load it and review it again.');
      }
      requireUnchanged(toApp(row), if_unchanged, changes);
      const columns = this.#columns(changes, row);
      requireReviewable(row, { ...row, ...columns });
      return columns;
    });
  }

  /** A developer submits or withdraws an app. Neither can undo what the operator has decided. */
  setInReview(clientId: string, inReview: boolean, summary?: string): Promise<RegisteredApp> {
    return this.#change(clientId, (row) => {
      if (!isUndecided(row)) throw new TurnpikeError('forbidden', 'The operator has already decided on this app.');
      if (!inReview) return { status: 'draft' };
      const submitted = { status: 'in_review', status_reason: null, review_summary: summary ?? null } as const;
      requireReviewable(row, { ...row, ...submitted });
      return submitted;
    });
  }

  /** The old secret stops working at once. */
  async renewSecret(clientId: string): Promise<AppWithSecret> {
    const client_secret = newSecret('sk');
    const secret_hash = sha256(client_secret);
    const app = await this.#change(clientId, (row) => ({ secret_hash, replaced_secret_hash: row.secret_hash }));
    return { ...app, client_secret };
  }

  /** Every delivery from now on is signed with the new secret, retries included. */
  async renewWebhookSecret(clientId: string): Promise<AppWithWebhookSecret> {
    const webhook_secret = newSecret('whsec');
    const sealed = { webhook_secret: this.#deps.keyring.seal(webhook_secret, clientId) };
    return { ...(await this.#change(clientId, () => sealed)), webhook_secret };
  }

  /** Suspends the app, then uninstalls it in batches, since one long transaction would hold up every tenant. */
  async delete(clientId: string): Promise<void> {
    await this.update(clientId, { status: 'suspended' });
    while (await this.#deps.store.transaction((db) => uninstallSome(db, clientId))) await otherWork();
    await this.#change(clientId, async (_row, db) => {
      await removeInstallations(db, { client_id: clientId });
      for (const table of ['app_findings', 'app_deliveries'] as const) {
        await db.deleteFrom(table).where('client_id', '=', clientId).execute();
      }
      return { status: 'deleted', secret_hash: '', replaced_secret_hash: null, webhook_secret: '', ...BLANK };
    });
  }

  #columns(changes: AppChanges, stored: typeof BLANK) {
    const {
      name,
      status,
      status_reason,
      developer_id,
      test_tenant_id,
      production,
      development,
      redirect_uris,
      scopes,
      ...listing
    } = changes;
    requireKnownScopes(scopes ?? [], this.#deps.scopes);
    if (status_reason && !status) throw new TurnpikeError('invalid_request', 'status_reason: send it with status');
    const merged = (json: string, fields: object | null | undefined) =>
      JSON.stringify(fields === null ? {} : { ...JSON.parse(json), ...fields });
    return {
      ...(name && { name }),
      ...(status && { status, status_reason: status_reason ?? null }),
      ...(developer_id !== undefined && { developer_id }),
      ...(test_tenant_id !== undefined && { test_tenant_id }),
      production: merged(stored.production, production),
      development: merged(stored.development, development),
      listing: merged(stored.listing, listing),
      redirect_uris: redirect_uris ? JSON.stringify(redirect_uris) : stored.redirect_uris,
      scopes: scopes ? JSON.stringify(scopes) : stored.scopes,
    };
  }

  async #insert(db: Db, values: Omit<Tables['apps'], 'slug'>, chosen?: string): Promise<Tables['apps']> {
    const stem = slugify(slugify(values.name).slice(0, STEM_CHARS));
    for (let number = 1; ; number++) {
      const slug = chosen ?? (number === 1 ? slugify(values.name) : `${stem}_${number}`);
      const row =
        !this.#deps.serverSlugs.includes(slug) &&
        (await db
          .insertInto('apps')
          .values({ ...values, slug })
          .onConflict((conflict) => conflict.column('slug').doNothing())
          .returningAll()
          .executeTakeFirst());
      if (row) return row;
      if (chosen)
        throw new TurnpikeError('slug_taken', `The slug "${slug}" is taken. Choose another, or leave it out.`);
    }
  }

  #change(
    clientId: string,
    changesTo: (row: Tables['apps'], db: Db) => Partial<Tables['apps']> | Promise<Partial<Tables['apps']>>,
  ): Promise<RegisteredApp> {
    return durably(this.#deps.store, async (db) => {
      const update = db.updateTable('apps').where('client_id', '=', clientId).returningAll();
      // Writing first locks the row, so that two changes cannot undo each other.
      const lock = update.set(({ ref }) => ({ updated_at: ref('updated_at') }));
      const row = await lock.where('status', '!=', 'deleted').executeTakeFirst();
      if (!row) throw notFound('app');
      const changes = { ...(await changesTo(row, db)), updated_at: Date.now() };
      return toApp(await update.set(changes).executeTakeFirstOrThrow());
    });
  }
}

const isUndecided = ({ status }: Tables['apps']) => status === 'draft' || status === 'in_review';

/** Customers could install a developer's app that has no production URL, and would get nothing from it. */
function requireReviewable(before: Tables['apps'], after: Tables['apps']): void {
  const advances = after.status !== before.status && (after.status === 'in_review' || after.status === 'published');
  if (!advances || after.developer_id === null || Object.keys(toApp(after).production).length > 0) return;
  throw new TurnpikeError(
    'invalid_request',
    'The app has no production URL, so it would do nothing for customers. Save one first.',
  );
}

/** Removes one batch of an app's installations. True if more are left. */
async function uninstallSome(db: Db, client_id: string): Promise<boolean> {
  const { data, next_cursor } = await listInstallations(db, { client_id }, { limit: UNINSTALLS_AT_ONCE });
  for (const { tenant_id } of data) await removeInstallations(db, { client_id, tenant_id });
  return next_cursor !== null;
}
