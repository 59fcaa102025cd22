import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { steadyNow } from '../../util/time.ts';
import type { Operation } from './operation.ts';
import { refusalOf } from './refusal.ts';
import type { RemoteServer } from './server.ts';
import type { Session } from './session.ts';
import { versionNegotiator } from './version-negotiator.ts';

const KEPT_SESSIONS = 5_000;
/** Turns without a screen have their own pool, so that a burst of tasks cannot evict the sessions of live chats. */
const KEPT_UNATTENDED_SESSIONS = 256;
const SESSION_IDLE_MS = 30 * 60_000;
const CLOSE_MS = 1_000;
const CLOSE_CONCURRENCY = 16;

/** Pools sessions, and replaces one that the server refuses. */
export class Sessions {
  readonly #open = versionNegotiator((session) => this.#discard(session));
  readonly #chatPool = this.#pool(KEPT_SESSIONS);
  readonly #unattendedPool = this.#pool(KEPT_UNATTENDED_SESSIONS);
  readonly #closing = new Set<Promise<void>>();
  #closed = false;

  /** Does `work` on a session, and once more on a new one if the server refused the request without running it. */
  async run<T>(operation: Operation, work: (session: Session) => Promise<T>): Promise<T> {
    const { server, key } = operation.context;
    const wantsInstructions = !operation.call && !server.traits.thirdParty;
    const pool = this.#poolFor(server);
    const kept = pool?.get(key);
    // Where the server holds no state, a new session costs nothing and brings its current instructions.
    const outdated =
      kept && wantsInstructions && !kept.stateful && steadyNow() - kept.instructionsFetchedAt >= server.limits.cacheMs;
    const first = kept && !outdated ? kept : await this.#open(operation, wantsInstructions);
    try {
      return await this.#use(first, first !== kept, operation, work);
    } catch (error) {
      const refusal = refusalOf(error, first.stateful, operation.repeatable);
      if (!refusal) throw error;
      if (refusal === 'session') first.markLost();
      if (pool?.peek(key) === first) pool.delete(key);
      const second = await this.#open(operation, true).catch((reason) => {
        throw refusal === 'unclear' ? error : reason;
      });
      const mayRunTwice = !operation.repeatable && operation.unrefusedSends > 0;
      const repeat = refusal !== 'unclear' || (second.version !== first.version && !mayRunTwice);
      return this.#use(second, true, operation, repeat ? work : () => Promise.reject(error));
    }
  }

  /** Ends the sessions that servers hold, as many as there is time for. */
  async close(): Promise<void> {
    this.#closed = true;
    const waiting = [...this.#chatPool.values(), ...this.#unattendedPool.values()];
    this.#chatPool.clear();
    this.#unattendedPool.clear();
    const endAll = async () => {
      for (let session = waiting.pop(); session; session = waiting.pop()) await session.close();
    };
    const ended = Promise.all([...this.#closing, ...Array.from({ length: CLOSE_CONCURRENCY }, endAll)]);
    await Promise.race([ended, sleep(CLOSE_MS, undefined, { ref: false })]);
    waiting.length = 0;
  }

  #pool(max: number): LRUCache<string, Session> {
    const dispose = (session: Session) => {
      if (!this.#closed) this.#discard(session);
    };
    return new LRUCache({ max, ttl: SESSION_IDLE_MS, updateAgeOnGet: true, dispose });
  }

  #poolFor({ keepSession, unattended }: RemoteServer): LRUCache<string, Session> | undefined {
    if (!keepSession) return undefined;
    return unattended ? this.#unattendedPool : this.#chatPool;
  }

  #use<T>(session: Session, isNew: boolean, operation: Operation, work: (session: Session) => Promise<T>): Promise<T> {
    const { server, key } = operation.context;
    // The handshake does not count against the bytes of the list or the result.
    operation.bytesRead = 0;
    const done = session.use(() => work(session));
    const pool = this.#poolFor(server);
    if (isNew && pool && !this.#closed) pool.set(key, session);
    else if (isNew) this.#discard(session);
    return done;
  }

  #discard(session: Session): void {
    const closing = session.close().then(() => void this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
