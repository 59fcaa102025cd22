import { setImmediate as endOfTick } from 'node:timers/promises';
import type { Egress } from '../../infra/egress/index.ts';
import type { Limits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import { Poller } from '../../infra/poller.ts';
import type { Db, Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { newId } from '../../util/ids.ts';
import { Slots } from '../../util/slots.ts';
import { HOUR_MS } from '../../util/time.ts';
import { type Address, postJson } from './post.ts';

const DELIVERIES = 128;
const DELIVERIES_PER_RECIPIENT = 8;
const LONGEST_WAIT_MS = 12 * HOUR_MS;
const BACKOFF = 3;

/** The tenant of a message that is no webhook, and that the operator is not shown. */
export const NO_TENANT = '';

export type Message = Pick<Tables['outbox'], 'id' | 'tenant_id' | 'recipient' | 'body'>;

interface SignedAddress extends Address {
  /** Sent in place of the stored body. */
  body?: string;
  /** A message that is answered with a 4xx status, other than 429, is not sent again. */
  refusalIsFinal?: boolean;
  onAttempt?(failure?: string): void;
}

/** Addresses and signs a message anew for each attempt. `undefined` drops one that nobody may receive any more. */
export type WebhookSigner = (message: Message) => SignedAddress | undefined | Promise<SignedAddress | undefined>;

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
  signers: Record<string, WebhookSigner>;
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

  /** Like `wake`, but does nothing if the recipient's slots are full: the deliveries under way will take the message. */
  wakeFor(recipient: string): void {
    if (this.#slots.hasRoomFor(recipient)) this.wake();
  }

  async #startDue(): Promise<void> {
    const { log } = this.#deps;
    while (this.#slots.free > 0) {
      const { atCapacity } = this.#slots;
      const message = await this.#take(atCapacity.length > 0 ? ['not in', atCapacity] : undefined);
      if (!message) return;
      const deliveries = this.#deliverFrom(message).catch((err) =>
        log.error({ err }, 'a webhook could not be delivered'),
      );
      this.#slots.occupy(message.recipient, deliveries, this.wake);
    }
  }

  /** Leases the message that has been due the longest. */
  async #take(recipients?: ['in' | 'not in', string[]]): Promise<Tables['outbox'] | undefined> {
    const { store, limits } = this.#deps;
    while (!this.#poller.closing) {
      const now = Date.now();
      const all = store.db.selectFrom('outbox').select('id').where('next_attempt_at', '<=', now);
      const due = await (recipients ? all.where('recipient', ...recipients) : all)
        .orderBy('next_attempt_at')
        .limit(1)
        .executeTakeFirst();
      if (!due) break;
      const message = await store.db
        .updateTable('outbox')
        .set((row) => ({ attempts: row('attempts', '+', 1), next_attempt_at: now + 2 * limits.timeoutMs }))
        .where('id', '=', due.id)
        .where('next_attempt_at', '<=', now)
        .returningAll()
        .executeTakeFirst();
      if (message) return message;
    }
    return undefined;
  }

  /**
   * Keeps delivering to one recipient while slots are free. A search for other recipients' messages has to skip
   * this one's whole backlog, so searching after each message would take quadratic time.
   */
  async #deliverFrom(first: Tables['outbox']): Promise<void> {
    let message: Tables['outbox'] | undefined = first;
    while (message) {
      await this.#deliver(message);
      // A failure that needs no network would otherwise never let other work run.
      await endOfTick();
      message = this.#slots.free > 0 ? await this.#take(['in', [first.recipient]]) : undefined;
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

  /** Sends a message once. Resolves to the reason if it has to be sent again. */
  async #attempt(message: Message): Promise<string | undefined> {
    const { egress, limits, signers, log } = this.#deps;
    const attempt = new AbortController();
    const deadline = setTimeout(() => attempt.abort(), limits.timeoutMs);
    this.#attempts.add(attempt);
    try {
      const [kind = ''] = message.recipient.split(':');
      const address = await signers[kind]?.(message);
      if (!address) return undefined;
      const { status, failure } = await postJson(egress, address, address.body ?? message.body, attempt.signal);
      address.onAttempt?.(failure);
      if (!address.refusalIsFinal || status < 400 || status >= 500 || status === 429) return failure;
      log.warn({ id: message.id, recipient: message.recipient, failure }, 'a message was refused');
      return undefined;
    } catch (err) {
      log.error({ err, id: message.id }, 'a webhook could not be addressed');
      return 'could not be addressed';
    } finally {
      clearTimeout(deadline);
      this.#attempts.delete(attempt);
    }
  }
}
