import { findChat } from '../../agent/chats/histories.ts';
import { isViewTurn } from '../../agent/chats/rows.ts';
import type { LiveTurn } from '../../agent/turn/live-turn.ts';
import type { RunningTurns } from '../../agent/turn/running-turns.ts';
import { readSignals, SIGNAL_LIFETIME_MS, sendSignal } from '../../agent/turn/signals.ts';
import type { Log } from '../../infra/log.ts';
import { Poller } from '../../infra/poller.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Keyring } from '../../platform/identity/keyring.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { steadyNow } from '../../util/time.ts';
import { RemoteTurn, relay } from './relay.ts';

const SIGNAL_POLL_MS = 200;
const SWEEP_MS = 30_000;

/** Makes a turn reachable from every process on the database, so that no request needs to find the right one. */
export class Replicas {
  readonly #db: Db;
  readonly #keyring: Keyring;
  readonly #running: RunningTurns;
  readonly #log: Log;
  readonly #poller: Poller;
  readonly #timer: NodeJS.Timeout;
  /** Both maps are keyed by the turn's message id. */
  readonly #relays = new Map<string, Promise<void>>();
  readonly #remote = new Map<string, Promise<LiveTurn | undefined>>();
  #sweptAt = 0;

  constructor(db: Db, keyring: Keyring, running: RunningTurns, log: Log) {
    this.#db = db;
    this.#keyring = keyring;
    this.#running = running;
    this.#log = log;
    this.#poller = new Poller('reading signals', log, () => this.#handleSignals().then(() => this.#sweep()));
    this.#timer = setInterval(() => running.size > 0 && this.#poller.wake(), SIGNAL_POLL_MS).unref();
  }

  /** The answer that is under way in a chat, here or elsewhere. */
  async find(visitor: VisitorRef, chatId: string): Promise<LiveTurn | undefined> {
    const local = this.#running.find(visitor, chatId);
    if (local && isViewTurn(local.messageId)) return undefined;
    const chat = local ? undefined : await findChat(this.#db, visitor, chatId);
    if (!chat?.holder || chat.held_until <= Date.now() || isViewTurn(chat.holder)) return local;
    const { holder } = chat;
    return this.#remote.get(holder) ?? this.#connect(new RemoteTurn(this.#db, this.#keyring, { ...chat, holder }));
  }

  /** Stops the turns of a tenant, or of one of its visitors, in every process. */
  async brake(whose: { tenantId: string; id?: string }, reason: TurnpikeError): Promise<void> {
    this.#running.stopAll(whose, reason);
    await sendSignal(this.#db, { kind: 'brake', whose, code: reason.code, message: reason.message });
  }

  /** Call once no turn runs here. Readers of another process's turn get the rest of the grace period too. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#poller.close();
    const read = [...this.#remote.values()].map(async (turn) => (await turn)?.finished);
    await Promise.allSettled([...this.#relays.values(), ...read]);
  }

  #connect(turn: RemoteTurn): Promise<LiveTurn | undefined> {
    const connected = turn
      .connect(() => Date.now() > this.#running.deadline)
      .then((found) => (found ? turn : undefined));
    const forget = () => this.#remote.delete(turn.messageId);
    connected.then((found) => found?.finished).then(forget, forget);
    this.#remote.set(turn.messageId, connected);
    return connected;
  }

  async #handleSignals(): Promise<void> {
    if (this.#running.size === 0) return;
    const signals = await readSignals(this.#db);
    if (signals.length === 0) return;
    const turns = new Map(this.#running.all().map((turn) => [turn.messageId, turn]));
    for (const signal of signals) {
      if (signal.kind === 'brake') {
        this.#running.stopAll(signal.whose, new TurnpikeError(signal.code, signal.message), signal.sentAt);
        continue;
      }
      const turn = turns.get(signal.messageId);
      if (signal.kind === 'stop') turn?.stop();
      else if (signal.kind === 'answer') {
        const reply = turn && this.#keyring.open(signal.sealedReply, signal.messageId);
        if (reply) await turn.answer(JSON.parse(reply));
      } else if (turn && !this.#relays.has(turn.messageId)) {
        const relaying = relay(this.#db, turn, signal.chatKey)
          .catch((err) => this.#log.warn({ err }, 'a turn could not be relayed'))
          .then(() => turn.finished)
          .then(() => void this.#relays.delete(turn.messageId));
        this.#relays.set(turn.messageId, relaying);
      }
    }
  }

  async #sweep(): Promise<void> {
    if (steadyNow() - this.#sweptAt < SWEEP_MS) return;
    this.#sweptAt = steadyNow();
    const now = Date.now();
    const old = now - SIGNAL_LIFETIME_MS;
    await this.#db.deleteFrom('signals').where('created_at', '<', old).execute();
    await this.#db.deleteFrom('rate_counts').where('expires_at', '<', now).execute();
    await this.#db
      .deleteFrom('relayed')
      .where('created_at', '<', old)
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('chats')
              .select('key')
              .whereRef('key', '=', 'chat_key')
              .whereRef('holder', '=', 'message_id')
              .where('held_until', '>', now),
          ),
        ),
      )
      .execute();
  }
}
