import { setImmediate as endOfTick } from 'node:timers/promises';
import { CompiledQuery } from 'kysely';
import type { Db } from './store.ts';

const SAVEPOINT = CompiledQuery.raw('savepoint work');
const UNDO = CompiledQuery.raw('rollback to work');
const RELEASE = CompiledQuery.raw('release work');

type Work = (db: Db) => Promise<unknown>;

/**
 * Most of a small transaction's cost is its commit, so those asked for in one pass of the event loop share one.
 * Each still succeeds or is undone by itself, and none is answered before the commit.
 */
export class GroupCommit {
  readonly #db: Db;
  #gathering?: { works: Work[]; outcomes: Promise<PromiseSettledResult<unknown>[]> };

  constructor(db: Db) {
    this.#db = db;
  }

  async run<T>(work: (db: Db) => Promise<T>): Promise<T> {
    if (!this.#gathering) {
      const works: Work[] = [];
      this.#gathering = { works, outcomes: endOfTick().then(() => this.#commit(works)) };
    }
    const index = this.#gathering.works.push(work) - 1;
    const outcome = (await this.#gathering.outcomes)[index] as PromiseSettledResult<T>;
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  #commit(works: readonly Work[]): Promise<PromiseSettledResult<unknown>[]> {
    this.#gathering = undefined;
    return this.#db.transaction().execute(async (db) => {
      const outcomes: PromiseSettledResult<unknown>[] = [];
      for (const work of works) {
        await db.executeQuery(SAVEPOINT);
        try {
          outcomes.push({ status: 'fulfilled', value: await work(db) });
        } catch (reason) {
          // If SQLite has given up the whole transaction, as on a full disk, this throws and fails them all.
          await db.executeQuery(UNDO);
          outcomes.push({ status: 'rejected', reason });
        }
        await db.executeQuery(RELEASE);
      }
      return outcomes;
    });
  }
}
