import { notFound, TurnpikeError } from '../errors.ts';
import { newId, newSecret } from '../ids.ts';
import { sha256 } from '../json.ts';
import { type Page, type PageQuery, readPage } from '../store/paging.ts';
import type { Db, Store } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import { slugify } from '../tools/naming.ts';
import { type AppChanges, type AppUrls, type AppWithSecret, type NewApp, type RegisteredApp, toApp } from './app.ts';
import { removeInstallations } from './installations.ts';
import { appRows, findApp } from './rows.ts';

/** Leaves room in a slug for a number that tells it from others. */
const STEM_CHARS = 18;

interface Dependencies {
  store: Store;
  /** Policies and rules name tools by their prefix, so no app may have that of a configured server. */
  serverSlugs: readonly string[];
}

/** The apps that tenants can install. */
export class Registry {
  readonly #store: Store;
  readonly #serverSlugs: readonly string[];

  constructor({ store, serverSlugs }: Dependencies) {
    this.#store = store;
    this.#serverSlugs = serverSlugs;
  }

  async checkServerSlugs(): Promise<void> {
    for (const slug of this.#serverSlugs) {
      if (!(await appRows(this.#store.db).where('slug', '=', slug).executeTakeFirst())) continue;
      throw new TurnpikeError('invalid_setting', `servers: an app has the tool prefix "${slug}". Rename the server.`);
    }
  }

  async create(app: NewApp): Promise<AppWithSecret> {
    const client_secret = newSecret('sk');
    const now = Date.now();
    const values = {
      client_id: newId('app'),
      name: app.name,
      status: 'published',
      secret_hash: sha256(client_secret),
      production: JSON.stringify(app.production ?? {}),
      development: JSON.stringify(app.development ?? {}),
      created_at: now,
      updated_at: now,
    } as const;
    const row = await this.#store.transaction((db) => this.#insert(db, values, app.slug), { durable: true });
    return { ...toApp(row), client_secret };
  }

  async read(clientId: string): Promise<RegisteredApp> {
    return toApp(await findApp(this.#store.db, clientId));
  }

  list(page: PageQuery): Promise<Page<RegisteredApp>> {
    return readPage(appRows(this.#store.db), 'client_id', page, toApp);
  }

  update(clientId: string, { production, development, ...plain }: AppChanges): Promise<RegisteredApp> {
    const merged = (stored: string, changes: AppUrls | null | undefined) =>
      JSON.stringify(changes === null ? {} : { ...JSON.parse(stored), ...changes });
    return this.#change(clientId, (row) => ({
      ...plain,
      production: merged(row.production, production),
      development: merged(row.development, development),
    }));
  }

  /** The old secret stops working at once. */
  async renewSecret(clientId: string): Promise<AppWithSecret> {
    const client_secret = newSecret('sk');
    return { ...(await this.#change(clientId, () => ({ secret_hash: sha256(client_secret) }))), client_secret };
  }

  /** Uninstalls it everywhere. */
  async delete(clientId: string): Promise<void> {
    await this.#change(clientId, async (_row, db) => {
      await removeInstallations(db, { client_id: clientId });
      await db.deleteFrom('app_findings').where('client_id', '=', clientId).execute();
      return { status: 'deleted', secret_hash: '', production: '{}', development: '{}' };
    });
  }

  async #insert(db: Db, values: Omit<Tables['apps'], 'slug'>, chosen?: string): Promise<Tables['apps']> {
    const stem = slugify(slugify(values.name).slice(0, STEM_CHARS));
    for (let number = 1; ; number++) {
      const slug = chosen ?? (number === 1 ? slugify(values.name) : `${stem}_${number}`);
      const row =
        !this.#serverSlugs.includes(slug) &&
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
    return this.#store.transaction(
      async (db) => {
        const update = db.updateTable('apps').where('client_id', '=', clientId).returningAll();
        // Writing first locks the row, so that two changes cannot undo each other.
        const row = await update.set({ updated_at: Date.now() }).where('status', '!=', 'deleted').executeTakeFirst();
        if (!row) throw notFound('app');
        return toApp(await update.set(await changesTo(row, db)).executeTakeFirstOrThrow());
      },
      { durable: true },
    );
  }
}
