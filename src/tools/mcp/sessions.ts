import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { Negotiator } from './negotiator.ts';
import type { Operation } from './operation.ts';
import { refusalOf } from './refusal.ts';
import type { RemoteServer } from './server.ts';
import type { Session } from './session.ts';

const KEPT_SESSIONS = 5_000;
/** A wave of tasks has a pool of its own, or it would push out the sessions of everyone who is chatting. */
const KEPT_UNATTENDED_SESSIONS = 256;
const SESSION_IDLE_MS = 30 * 60_000;
const CLOSE_MS = 1_000;
const CLOSE_CONCURRENCY = 16;

/** Keeps sessions, and replaces one that the server turns away. */
export class Sessions {
  readonly #negotiator = new Negotiator((session) => this.#retire(session));
  readonly #ofChats = this.#pool(KEPT_SESSIONS);
  readonly #unattended = this.#pool(KEPT_UNATTENDED_SESSIONS);
  readonly #ending = new Set<Promise<void>>();
  #closed = false;

  /** Does `work` on a session, and once more on a new one if the server turned it away unrun. */
  async run<T>(operation: Operation, work: (session: Session) => Promise<T>): Promise<T> {
    const { server, key } = operation.visit;
    const wantsInstructions = !operation.call && !server.traits.thirdParty;
    const pool = this.#poolFor(server);
    const kept = pool?.get(key);
    // Where the server holds no state, a new session costs nothing and brings its current instructions.
    const outdated =
      kept && wantsInstructions && !kept.stateful && Date.now() - kept.greetedAt >= server.limits.cacheMs;
    const first = kept && !outdated ? kept : await this.#negotiator.open(operation, wantsInstructions);
    try {
      return await this.#use(first, first !== kept, operation, work);
    } catch (error) {
      const refusal = refusalOf(error, first.stateful, operation.repeatable);
      if (!refusal) throw error;
      if (refusal === 'session') first.markLost();
      if (pool?.peek(key) === first) pool.delete(key);
      const second = await this.#negotiator.open(operation, true).catch((reason) => {
        throw refusal === 'unclear' ? error : reason;
      });
      const repeat = refusal !== 'unclear' || second.version !== first.version;
      return this.#use(second, true, operation, repeat ? work : () => Promise.reject(error));
    }
  }

  /** Ends the sessions that servers hold, as many as there is time for. */
  async close(): Promise<void> {
    this.#closed = true;
    const waiting = [...this.#ofChats.values(), ...this.#unattended.values()];
    this.#ofChats.clear();
    this.#unattended.clear();
    const endAll = async () => {
      for (let session = waiting.pop(); session; session = waiting.pop()) await session.retire();
    };
    const ended = Promise.all([...this.#ending, ...Array.from({ length: CLOSE_CONCURRENCY }, endAll)]);
    await Promise.race([ended, sleep(CLOSE_MS, undefined, { ref: false })]);
    waiting.length = 0;
  }

  #pool(max: number): LRUCache<string, Session> {
    const dispose = (session: Session) => {
      if (!this.#closed) this.#retire(session);
    };
    return new LRUCache({ max, ttl: SESSION_IDLE_MS, updateAgeOnGet: true, dispose });
  }

  #poolFor({ keepSession, unattended }: RemoteServer): LRUCache<string, Session> | undefined {
    if (!keepSession) return undefined;
    return unattended ? this.#unattended : this.#ofChats;
  }

  #use<T>(session: Session, isNew: boolean, operation: Operation, work: (session: Session) => Promise<T>): Promise<T> {
    const { server, key } = operation.visit;
    // The handshake does not count against the bytes of the list or the result.
    operation.bytesRead = 0;
    const done = session.use(() => work(session));
    const pool = this.#poolFor(server);
    if (isNew && pool && !this.#closed) pool.set(key, session);
    else if (isNew) this.#retire(session);
    return done;
  }

  #retire(session: Session): void {
    const ending = session.retire().then(() => void this.#ending.delete(ending));
    this.#ending.add(ending);
  }
}
