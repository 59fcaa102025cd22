import { DOCUMENT_KEY_PREFIX, deleteUploads } from '../../agent/chats/documents.ts';
import type { Log } from '../../infra/log.ts';
import { Poller } from '../../infra/poller.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { earliestId } from '../../util/ids.ts';
import { DAY_MS, HOUR_MS, steadyNow } from '../../util/time.ts';
import { HOST } from '../outbox/host-signer.ts';
import { RUN_PREFIX } from '../tasks/run.ts';
import { deleteChats } from './delete-chats.ts';
import { deleteRows, type Scan, scan, type Table } from './scan.ts';
import type { RetentionSettings } from './settings.ts';

const SWEEP_MS = 6 * HOUR_MS;
/** How long an upload waits for a message that names it. */
const UPLOAD_DAYS = 1;

/** Deletes what is older than the settings allow: soon after the start, and then four times a day. */
export class Retention {
  readonly #store: Store;
  readonly #log: Log;
  readonly #poller: Poller;
  #sweptAt = 0;

  constructor(store: Store, settings: RetentionSettings, log: Log) {
    this.#store = store;
    this.#log = log;
    this.#poller = new Poller('deleting old records', log, async () => {
      if (steadyNow() - this.#sweptAt < SWEEP_MS) return;
      await this.#sweep(settings);
      this.#sweptAt = steadyNow();
    });
  }

  close(): Promise<void> {
    return this.#poller.close();
  }

  /** Ids start with their creation time, so most scans can end at the cutoff with no index of their own. */
  async #sweep({ chatDays, auditDays, runDays, reportDays, usageDays, webhookDays }: RetentionSettings): Promise<void> {
    await this.#dropUnownedMessages();
    await this.#expire(
      'chats',
      chatDays,
      (cutoff) => ({
        key: ['key'],
        before: earliestId('chat', cutoff),
        columns: ['updated_at'],
        only: (chat) => chat.updated_at < cutoff,
      }),
      (chats, cutoff) => deleteChats(this.#store, chats, cutoff),
    );
    await this.#expire(
      'documents',
      UPLOAD_DAYS,
      (cutoff) => ({
        key: ['key'],
        before: earliestId(DOCUMENT_KEY_PREFIX, cutoff),
        columns: ['chat_key'],
        only: (document) => document.chat_key === null,
      }),
      (uploads) => deleteUploads(this.#store.db, uploads),
    );
    await this.#expire('audit', auditDays, (cutoff) => ({
      key: ['call_id'],
      before: earliestId('call', cutoff),
      columns: ['updated_at'],
      only: (call) => call.updated_at < cutoff,
    }));
    await this.#expire('task_runs', runDays, (cutoff) => ({
      key: ['id'],
      before: earliestId(RUN_PREFIX, cutoff),
      columns: ['status', 'finished_at'],
      only: (run) => (run.status === 'completed' || run.status === 'failed') && Number(run.finished_at) < cutoff,
    }));
    await this.#expire('content_reports', reportDays, (cutoff) => ({
      key: ['tenant_id', 'id'],
      columns: ['created_at'],
      only: (report) => report.created_at < cutoff,
    }));
    await this.#expire('usage', usageDays, (cutoff) => ({
      key: ['tenant_id', 'visitor_id', 'day', 'model'],
      columns: [],
      only: ({ day }) => day + DAY_MS <= cutoff,
    }));
    await this.#expire('outbox', webhookDays, (cutoff) => ({
      key: ['id'],
      before: earliestId('hook', cutoff),
      columns: ['next_attempt_at'],
      only: (message) => message.next_attempt_at === null,
    }));
  }

  async #expire<T extends Table>(
    table: T,
    days: number | undefined,
    olderThan: (cutoff: number) => Scan<T>,
    remove?: (rows: Tables[T][], cutoff: number) => Promise<void>,
  ): Promise<void> {
    if (days === undefined) return;
    const { db } = this.#store;
    const cutoff = Date.now() - days * DAY_MS;
    const old = olderThan(cutoff);
    let count = 0;
    for await (const rows of scan(db, table, old)) {
      if (this.#poller.closing) break;
      await (remove?.(rows, cutoff) ?? deleteRows(db, table, old.key, rows));
      count += rows.length;
    }
    if (count > 0) this.#log.info({ table, count }, 'old records were deleted');
  }

  /** Deletes what was given up and is no tenant's: an erased one's uninstall notices, and revocations of tokens. */
  async #dropUnownedMessages(): Promise<void> {
    await this.#store.db
      .deleteFrom('outbox')
      .where('next_attempt_at', 'is', null)
      .where('recipient', '!=', HOST)
      .where(({ not, exists, selectFrom }) =>
        not(exists(selectFrom('tenants').select('tenants.id').whereRef('tenants.id', '=', 'outbox.tenant_id'))),
      )
      .execute();
  }
}
