import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Log } from '../../infra/log.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { type AppEnv, envSchema } from '../../protocol/apps.ts';
import type { ToolChange } from '../../tools/source.ts';
import { sha256 } from '../../util/json.ts';
import { rfc3339 } from '../../util/time.ts';

/** An app chooses its tools' names, so it could otherwise make findings without end. */
const KEPT_PER_APP = 500;
/** The same finding from 20,000 tenants is written once in this time. */
const REWRITE_MS = 60_000;

/** Starts the reason of a finding about the app's page. */
export const IN_PAGE = 'page_';

export const findingSchema = z.object({
  env: envSchema,
  tool: z.string().describe("The app's own name for the tool. Empty if the finding is about the whole list."),
  action: z.enum(['dropped', 'changed']),
  reason: z.string(),
  message: z.string(),
  last_seen_at: z.iso.datetime(),
});

export type Finding = z.output<typeof findingSchema>;

/** Records, for an app's developer, what was dropped or changed and why. It names no tenant, argument or result. */
export class Findings {
  readonly #store: Store;
  readonly #log: Log;
  readonly #recent = new LRUCache<string, true>({ maxSize: 50_000, sizeCalculation: () => 1, ttl: REWRITE_MS });
  #writing: Promise<void> = Promise.resolve();

  constructor(store: Store, log: Log) {
    this.#store = store;
    this.#log = log;
  }

  /** Writes in the background, so that no turn waits for it or fails with it. */
  record({ clientId, env }: { clientId: string; env: AppEnv }, changes: readonly ToolChange[]): void {
    const rows = changes.flatMap((change): Tables['app_findings'][] => {
      // Any visitor can forge a page's findings. One is kept for each reason, so they cannot crowd out the server's.
      const subject = change.reason.startsWith(IN_PAGE) ? '' : change.tool;
      const id = sha256(JSON.stringify([clientId, env, subject, change.reason]));
      if (this.#recent.has(id)) return [];
      this.#recent.set(id, true);
      return [{ id, client_id: clientId, body: JSON.stringify({ env, ...change }), seen_at: Date.now() }];
    });
    if (rows.length === 0) return;
    this.#writing = this.#writing
      .then(() => this.#store.transaction((db) => write(db, clientId, rows)))
      .catch((err) => this.#log.warn({ err, clientId }, 'findings could not be recorded'));
  }

  written(): Promise<void> {
    return this.#writing;
  }
}

function newestFirst(db: Db, clientId: string) {
  return db
    .selectFrom('app_findings')
    .where('client_id', '=', clientId)
    .orderBy('seen_at', 'desc')
    .orderBy('id')
    .limit(KEPT_PER_APP);
}

async function write(db: Db, clientId: string, rows: Tables['app_findings'][]): Promise<void> {
  await db
    .insertInto('app_findings')
    .values(rows)
    .onConflict((conflict) =>
      conflict
        .column('id')
        .doUpdateSet(({ ref }) => ({ body: ref('excluded.body'), seen_at: ref('excluded.seen_at') })),
    )
    .execute();
  await db
    .deleteFrom('app_findings')
    .where('client_id', '=', clientId)
    .where('id', 'not in', newestFirst(db, clientId).select('id'))
    .execute();
}

export async function listFindings(db: Db, clientId: string): Promise<Finding[]> {
  const rows = await newestFirst(db, clientId).select(['body', 'seen_at']).execute();
  return rows.map(({ body, seen_at }) => ({ ...JSON.parse(body), last_seen_at: rfc3339(seen_at) }));
}
