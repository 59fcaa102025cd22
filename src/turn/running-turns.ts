import type { Limits } from '../config/limits.ts';
import { TurnpikeError } from '../errors.ts';
import { type VisitorRef, visitorKey } from '../identity/visitor.ts';
import { LiveTurn } from './live-turn.ts';

const shuttingDown = () => new TurnpikeError('shutting_down', 'The server is restarting. Try again in a moment.');

/** The turns of this process: one at a time in each chat, and a bounded number in all. */
export class RunningTurns {
  closing = false;
  readonly #limits: Limits;
  readonly #byChat = new Map<string, LiveTurn>();
  readonly #countByVisitor = new Map<string, number>();
  #count = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  find(visitor: VisitorRef, chatId: string): LiveTurn | undefined {
    const turn = this.#byChat.get(visitorKey(visitor, chatId));
    return turn?.ended ? undefined : turn;
  }

  /** Waits until the chat is free, and with `interrupts` stops whatever runs in it. The caller must end the turn. */
  async enter(visitor: VisitorRef, chatId: string, interrupts: boolean): Promise<LiveTurn> {
    const turn = new LiveTurn(chatId, this.#takePlace(visitor));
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

  /** Stops the turns of a tenant, or of one of its visitors. Writes under way are seen through. */
  stopAll(whose: { tenantId: string; id?: string }, reason: TurnpikeError): void {
    for (const [key, turn] of this.#byChat) {
      const [tenantId, id] = JSON.parse(key);
      if (tenantId === whose.tenantId && id === (whose.id ?? id)) turn.stop(reason);
    }
  }

  /** Lets running turns finish within the grace period, then interrupts them. Writes are seen through even so. */
  async close(): Promise<void> {
    this.closing = true;
    const turns = [...this.#byChat.values()];
    const deadline = setTimeout(() => {
      for (const turn of turns) turn.stop(shuttingDown());
    }, this.#limits.shutdownGraceMs);
    await Promise.all(turns.map((turn) => turn.finished));
    clearTimeout(deadline);
  }

  #takePlace(visitor: VisitorRef): () => void {
    const { turns, turnsPerVisitor } = this.#limits;
    const key = visitorKey(visitor);
    const held = this.#countByVisitor.get(key) ?? 0;
    if (held >= turnsPerVisitor) {
      throw new TurnpikeError('too_many_turns', `You have ${turnsPerVisitor} answers under way. Wait for one to end.`);
    }
    if (this.#count >= turns)
      throw new TurnpikeError('too_many_turns', 'The assistant is busy. Try again in a moment.');
    this.#count += 1;
    this.#countByVisitor.set(key, held + 1);
    return () => {
      this.#count -= 1;
      const left = (this.#countByVisitor.get(key) ?? 1) - 1;
      if (left > 0) this.#countByVisitor.set(key, left);
      else this.#countByVisitor.delete(key);
    };
  }
}
