import type { Limits } from '../../infra/limits.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { LiveTurn } from './live-turn.ts';

/** A tenant may hold at most four times the free slots, so a flood always leaves some for others. */
const TAKEN_PER_FREE_SLOT = 4;
const ALL = '';

const shuttingDown = () => new TurnpikeError('shutting_down', 'The server is restarting. Try again in a moment.');

/** The turns of this process: one at a time in each chat, and a bounded number in all. */
export class RunningTurns {
  closing = false;
  /** When the grace period of a shutdown ends. */
  deadline = Number.POSITIVE_INFINITY;
  readonly #limits: Limits;
  readonly #byChat = new Map<string, LiveTurn>();
  readonly #counts = new Map<string, number>();

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  get size(): number {
    return this.#byChat.size;
  }

  all(): LiveTurn[] {
    return [...this.#byChat.values()];
  }

  find(visitor: VisitorRef, chatId: string): LiveTurn | undefined {
    const turn = this.#byChat.get(visitorKey(visitor, chatId));
    return turn?.ended ? undefined : turn;
  }

  /** Waits until the chat is free, and with `interrupts` stops whatever runs in it. The caller must end the turn. */
  async enter(visitor: VisitorRef, chatId: string, interrupts: boolean, idPrefix?: string): Promise<LiveTurn> {
    const turn = new LiveTurn(chatId, this.#takeSlot(visitor), idPrefix);
    for (let running = this.find(visitor, chatId); running; running = this.find(visitor, chatId)) {
      if (this.closing) break;
      if (interrupts) running.stop();
      await running.finished;
    }
    if (this.closing) {
      turn.end();
      throw shuttingDown();
    }
    const key = visitorKey(visitor, chatId);
    this.#byChat.set(key, turn);
    void turn.finished.then(() => this.#byChat.get(key) === turn && this.#byChat.delete(key));
    return turn;
  }

  /** Stops the turns of a tenant, or of one of its visitors. They still wait for writes that they have sent. */
  stopAll(whose: { tenantId: string; id?: string }, reason: TurnpikeError, startedBy = Date.now()): void {
    for (const [key, turn] of this.#byChat) {
      const [tenantId, id] = JSON.parse(key);
      if (tenantId === whose.tenantId && id === (whose.id ?? id) && turn.startedAt <= startedBy) turn.stop(reason);
    }
  }

  /** Lets running turns finish within the grace period, then interrupts them. They still wait for writes that they have sent. */
  async close(): Promise<void> {
    this.closing = true;
    this.deadline = Date.now() + this.#limits.shutdownGraceMs;
    const turns = this.all();
    const timer = setTimeout(() => {
      for (const turn of turns) turn.stop(shuttingDown());
    }, this.#limits.shutdownGraceMs);
    await Promise.all(turns.map((turn) => turn.finished));
    clearTimeout(timer);
  }

  #takeSlot(visitor: VisitorRef): () => void {
    const { turns, turnsPerVisitor } = this.#limits;
    const own = visitorKey(visitor);
    const tenant = visitorKey({ tenantId: visitor.tenantId, id: '' });
    const held = (key: string) => this.#counts.get(key) ?? 0;
    if (held(own) >= turnsPerVisitor) {
      throw new TurnpikeError('too_many_turns', `You have ${turnsPerVisitor} answers under way. Wait for one to end.`);
    }
    if (held(tenant) >= TAKEN_PER_FREE_SLOT * (turns - held(ALL))) {
      throw new TurnpikeError('too_many_turns', 'The assistant is busy. Try again in a moment.');
    }
    const count = (change: number) => {
      for (const key of [own, tenant, ALL]) {
        if (held(key) + change > 0) this.#counts.set(key, held(key) + change);
        else this.#counts.delete(key);
      }
    };
    count(1);
    return () => count(-1);
  }
}
