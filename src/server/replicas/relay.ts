import { setTimeout as sleep } from 'node:timers/promises';
import { LiveTurn } from '../../agent/turn/live-turn.ts';
import { sendSignal } from '../../agent/turn/signals.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Keyring } from '../../platform/identity/keyring.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Reply } from '../../tools/elicitation/question.ts';
import { steadyNow } from '../../util/time.ts';

const RELAY_MS = 50;
const RETRY_MS = 500;
/** A turn's last events are written just after it releases its chat. */
const LAST_EVENTS_MS = 2000;

const LOST: TurnEvent = {
  type: 'error',
  code: 'shutting_down',
  message: 'The server that was answering has gone. Try again.',
};

interface Batch {
  startedAt: number;
  ordinal: number;
  events: TurnEvent[];
  ended: boolean;
}

/** Copies a turn's events to the database, from its first to its last, for readers at other processes. */
export async function relay(db: Db, turn: LiveTurn, chatKey: string): Promise<void> {
  const { messageId: message_id, startedAt, ordinal } = turn;
  for (let seq = 0, written = 0; ; await sleep(RELAY_MS)) {
    const batch: Batch = { startedAt, ordinal, events: turn.events.slice(written), ended: turn.ended };
    if (seq > 0 && batch.events.length === 0 && !batch.ended) continue;
    const row = { message_id, seq: seq++, chat_key: chatKey, body: JSON.stringify(batch), created_at: Date.now() };
    const insert = db
      .insertInto('relayed')
      .values(row)
      .onConflict((conflict) => conflict.doNothing());
    // Retry once: the turn survives a lost database connection, so its relay should too.
    await insert.execute().catch(() => sleep(RETRY_MS).then(() => insert.execute()));
    written += batch.events.length;
    if (batch.ended) return;
  }
}

/** A turn that runs in another process. Its events have the same ids here as there. */
export class RemoteTurn extends LiveTurn {
  override readonly messageId: string;
  override startedAt = 0;
  readonly #db: Db;
  readonly #keyring: Keyring;
  readonly #chatKey: string;
  #seq = 0;

  constructor(db: Db, keyring: Keyring, chat: { id: string; key: string; holder: string }) {
    super(chat.id, () => {});
    this.#db = db;
    this.#keyring = keyring;
    this.#chatKey = chat.key;
    this.messageId = chat.holder;
  }

  /** Resolves once the first events are here. False if the turn ended, or its process died, before any came. */
  async connect(closing: () => boolean): Promise<boolean> {
    await sendSignal(this.#db, { kind: 'relay', messageId: this.messageId, chatKey: this.#chatKey });
    while (!(await this.#readMore())) {
      if (closing() || !(await this.#isLeased())) return false;
      await sleep(RELAY_MS);
    }
    void this.#follow(closing);
    return true;
  }

  override stop(): void {
    sendSignal(this.#db, { kind: 'stop', messageId: this.messageId }).catch(() => this.#giveUp());
  }

  /** The reply is encrypted: it must not be kept, but a deleted row lives on in logs and backups. */
  override answer(reply: Reply): Promise<void> {
    const sealedReply = this.#keyring.seal(JSON.stringify(reply), this.messageId);
    return sendSignal(this.#db, { kind: 'answer', messageId: this.messageId, sealedReply });
  }

  async #follow(closing: () => boolean): Promise<void> {
    try {
      for (let aliveAt = steadyNow(); !this.ended && !closing() && steadyNow() - aliveAt < LAST_EVENTS_MS; ) {
        await sleep(RELAY_MS);
        if ((await this.#readMore()) || (await this.#isLeased())) aliveAt = steadyNow();
      }
    } catch {
      // The turn's readers get an error below, and can rejoin.
    }
    this.#giveUp();
  }

  #giveUp(): void {
    if (this.ended) return;
    this.emit(LOST);
    this.end();
  }

  async #readMore(): Promise<boolean> {
    const rows = await this.#db
      .selectFrom('relayed')
      .select(['seq', 'body'])
      .where('message_id', '=', this.messageId)
      .where('seq', '>=', this.#seq)
      .orderBy('seq')
      .execute();
    if (rows[0]?.seq !== this.#seq || this.ended) return false;
    for (const { body } of rows) {
      const { startedAt, ordinal, events, ended }: Batch = JSON.parse(body);
      Object.assign(this, { startedAt, ordinal });
      for (const event of events) this.publish(event);
      if (ended) this.end();
    }
    this.#seq += rows.length;
    return true;
  }

  async #isLeased(): Promise<boolean> {
    const leased = await this.#db
      .selectFrom('chats')
      .select('key')
      .where('key', '=', this.#chatKey)
      .where('holder', '=', this.messageId)
      .where('held_until', '>', Date.now())
      .executeTakeFirst();
    return leased !== undefined;
  }
}
