import type { Log } from '../../infra/log.ts';
import { Poller } from '../../infra/poller.ts';
import type { Store } from '../../infra/store/store.ts';
import { boundOrigin } from '../../util/address.ts';
import { newId } from '../../util/ids.ts';
import { steadyNow } from '../../util/time.ts';
import type { Settings } from '../config/settings.ts';

/**
 * Where others reach the deployment, and so the issuer of its tokens. A replica with no `publicUrl` takes that of the
 * replicas that are running, and its own address only if it is the first. So they all sign as one issuer.
 */
export class PublicUrl {
  readonly #id = newId('replica');
  readonly #store: Store;
  readonly #settings: Settings;
  readonly #log: Log;
  #poller?: Poller;
  /** Unknown while the system has yet to choose the port. */
  #own?: string;
  #agreed?: string;
  #renewsAt = 0;

  constructor(store: Store, settings: Settings, log: Log) {
    this.#store = store;
    this.#settings = settings;
    this.#log = log;
    if (settings.port !== 0) this.#own = boundOrigin(settings.bind, settings.port);
  }

  readonly get = (): string =>
    this.#settings.publicUrl ?? this.#agreed ?? this.#own ?? boundOrigin(this.#settings.bind, 0);

  /** SQLite serves one process, which has nobody to agree with. */
  async open(): Promise<void> {
    if (!this.#settings.databaseUrl) return;
    await this.#agree();
    this.#poller = new Poller('agreeing on the issuer', this.#log, async () => {
      if (steadyNow() >= this.#renewsAt) await this.#agree();
    });
  }

  /** Takes the port that was bound, and returns the local address. */
  listensOn(port: number): string {
    this.#own = boundOrigin(this.#settings.bind, port);
    this.#poller?.wake();
    return this.#own;
  }

  /** If the row cannot be deleted, its lease expires. */
  async close(): Promise<void> {
    if (!this.#poller) return;
    await this.#poller.close();
    await this.#store.db
      .deleteFrom('replicas')
      .where('id', '=', this.#id)
      .execute()
      .catch(() => {});
  }

  async #agree(): Promise<void> {
    const { publicUrl, limits } = this.#settings;
    const agreed = await this.#store.transaction(async (db) => {
      const now = Date.now();
      await db.deleteFrom('replicas').where('held_until', '<=', now).execute();
      const running = db
        .selectFrom('replicas')
        .select('public_url')
        .orderBy('configured', 'desc')
        .orderBy('id')
        .limit(1);
      const public_url = publicUrl ?? (await running.executeTakeFirst())?.public_url ?? this.#agreed ?? this.#own;
      if (!public_url) return undefined;
      const row = { public_url, configured: Number(Boolean(publicUrl)), held_until: now + limits.leaseMs };
      await db
        .insertInto('replicas')
        .values({ id: this.#id, ...row })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
        .execute();
      return public_url;
    });
    if (!agreed) return;
    if (!publicUrl && agreed !== this.#agreed) {
      this.#log.warn({ issuer: agreed }, "TURNPIKE_PUBLIC_URL is not set, so all replicas use the first one's address");
    }
    this.#agreed = agreed;
    this.#renewsAt = steadyNow() + limits.leaseMs / 3;
  }
}
