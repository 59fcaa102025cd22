import type { Limits } from '../config/limits.ts';
import type { Egress } from '../egress/index.ts';
import { newId } from '../ids.ts';
import type { Log } from '../log.ts';
import { Poller } from '../poller.ts';
import { Slots } from '../slots.ts';
import type { Db, Store } from '../store/store.ts';
import type { Tables } from '../store/tables.ts';
import { type Address, postJson } from './post.ts';

const DELIVERIES = 128;
const DELIVERIES_PER_RECIPIENT = 8;
const LONGEST_WAIT_MS = 12 * 3_600_000;
const BACKOFF = 3;

export type Message = Pick<Tables['outbox'], 'id' | 'tenant_id' | 'recipient' | 'body'>;

/** Addresses and signs a message anew for each attempt. `undefined` drops one that nobody may receive any more. */
export type Courier = (message: Message) => Address | undefined | Promise<Address | undefined>;

/** Stores a message along with the change that it reports, so that neither can exist without the other. */
export async function enqueue(db: Db, message: Omit<Message, 'id'>): Promise<void> {
  const now = Date.now();
  await db
    .insertInto('outbox')
    .values({ id: newId('hook'), ...message, attempts: 0, next_attempt_at: now, created_at: now })
    .execute();
}

interface Dependencies {
  store: Store;
  egress: Egress;
  log: Log;
  limits: Limits['webhooks'];
  /** By the kind of recipient. */
  couriers: Record<string, Courier>;
}

/** Delivers stored messages at least once, from whichever process gets to them first. */
export class Outbox {
  /** Call after a transaction that enqueued something, to spare it the wait for the next poll. */
  readonly wake: () => void;
  readonly #deps: Dependencies;
  readonly #poller: Poller;
  readonly #slots = new Slots(DELIVERIES, DELIVERIES_PER_RECIPIENT);
  readonly #attempts = new Set<AbortController>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#poller = new Poller('delivering webhooks', deps.log, () => this.#startDue());
    this.wake = this.#poller.wake;
  }

  /** An attempt that is cut short counts as failed, and is made again later. */
  async close(): Promise<void> {
    await this.#poller.close();
    for (const attempt of this.#attempts) attempt.abort();
    await this.#slots.drained();
  }

  async #startDue(): Promise<void> {
    const { store, limits, log } = this.#deps;
    while (this.#slots.free > 0 && !this.#poller.closing) {
      const { sated } = this.#slots;
      const now = Date.now();
      const due = await store.db
        .selectFrom('outbox')
        .select('id')
        .where('next_attempt_at', '<=', now)
        .$if(sated.length > 0, (query) => query.where('recipient', 'not in', sated))
        .orderBy('next_attempt_at')
        .limit(1)
        .executeTakeFirst();
      if (!due) return;
      const message = await store.db
        .updateTable('outbox')
        .set((row) => ({ attempts: row('attempts', '+', 1), next_attempt_at: now + 2 * limits.timeoutMs }))
        .where('id', '=', due.id)
        .where('next_attempt_at', '<=', now)
        .returningAll()
        .executeTakeFirst();
      if (!message) continue;
      const delivery = this.#deliver(message).catch((err) => log.error({ err }, 'a webhook could not be delivered'));
      this.#slots.fill(message.recipient, delivery, this.wake);
    }
  }

  async #deliver(message: Tables['outbox']): Promise<void> {
    const { store, limits, log } = this.#deps;
    const { id, recipient, attempts } = message;
    const failure = await this.#attempt(message);
    if (!failure) {
      await store.db.deleteFrom('outbox').where('id', '=', id).execute();
      return;
    }
    const givenUp = attempts >= limits.attempts;
    const waitMs = Math.min(limits.retryMs * BACKOFF ** (attempts - 1), LONGEST_WAIT_MS);
    await store.db
      .updateTable('outbox')
      .set({ next_attempt_at: givenUp ? null : Date.now() + waitMs, last_error: `The recipient ${failure}.` })
      .where('id', '=', id)
      .execute();
    log.warn({ id, recipient, attempts, failure }, givenUp ? 'a webhook was given up' : 'a webhook will be retried');
  }

  /** Why it failed, if it did. */
  async #attempt(message: Message): Promise<string | undefined> {
    const { egress, limits, couriers } = this.#deps;
    const attempt = new AbortController();
    const deadline = setTimeout(() => attempt.abort(), limits.timeoutMs);
    this.#attempts.add(attempt);
    try {
      const [kind = ''] = message.recipient.split(':');
      const address = await couriers[kind]?.(message);
      return address && (await postJson(egress, address, message.body, attempt.signal)).failure;
    } finally {
      clearTimeout(deadline);
      this.#attempts.delete(attempt);
    }
  }
}
