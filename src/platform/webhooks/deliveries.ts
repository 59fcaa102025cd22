import type { Log } from '../../infra/log.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { AppEnv } from '../../protocol/apps.ts';
import { newId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';

const KEPT_PER_APP = 100;

/** One attempt, as the app's developer sees it. Nothing in it tells one customer from another. */
export interface DeliveryAttempt {
  id: string;
  topic: string;
  env: AppEnv;
  /** Completes "The webhook URL …". Absent if the app took the event. */
  failure?: string;
  created_at: string;
}

const newestFirst = (db: Db, clientId: string) =>
  db
    .selectFrom('app_deliveries')
    .where('client_id', '=', clientId)
    .orderBy('created_at', 'desc')
    .orderBy('id', 'desc')
    .limit(KEPT_PER_APP);

/** Keeps each app's latest webhook attempts. Those that end during a write share the next one. */
export class DeliveryLog {
  readonly #store: Store;
  readonly #log: Log;
  readonly #unwritten = new Map<string, Tables['app_deliveries'][]>();
  #writing: Promise<void> = Promise.resolve();

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  record(clientId: string, attempt: Pick<DeliveryAttempt, 'topic' | 'env' | 'failure'>): void {
    const row = { id: newId('try'), client_id: clientId, body: JSON.stringify(attempt), created_at: Date.now() };
    const waiting = this.#unwritten.get(clientId);
    this.#unwritten.set(clientId, [...(waiting ?? []), row].slice(-KEPT_PER_APP));
    if (waiting) return;
    this.#writing = this.#writing
      .then(() => this.#write(clientId))
      .catch((err) => this.#log.warn({ err, clientId }, 'webhook attempts could not be recorded'));
  }

  written(): Promise<void> {
    return this.#writing;
  }

  async list(clientId: string): Promise<DeliveryAttempt[]> {
    await this.#writing;
    const rows = await newestFirst(this.#store.db, clientId).selectAll().execute();
    return rows.map(({ id, body, created_at }) => ({ id, ...JSON.parse(body), created_at: rfc3339(created_at) }));
  }

  #write(clientId: string): Promise<void> {
    const rows = this.#unwritten.get(clientId) ?? [];
    this.#unwritten.delete(clientId);
    return this.#store.transaction(async (db) => {
      await db.insertInto('app_deliveries').values(rows).execute();
      await db
        .deleteFrom('app_deliveries')
        .where('client_id', '=', clientId)
        .where('id', 'not in', newestFirst(db, clientId).select('id'))
        .execute();
    });
  }
}
