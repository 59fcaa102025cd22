import { setImmediate as endOfTick } from 'node:timers/promises';
import type { Db } from './store.ts';

type Work = (db: Db) => Promise<unknown>;

/**
 * Most of a small transaction's cost is its commit, so those asked for in one pass of the event loop share one.
 * Each still succeeds or is undone by itself, and none is answered before its commit.
 */
export class GroupCommit {
  readonly #db: Db;
  #batch?: { works: Work[]; outcomes: Promise<PromiseSettledResult<unknown>[]> };

  constructor(db: Db) {
    this.#db = db;
  }

  async run<T>(work: (db: Db) => Promise<T>): Promise<T> {
    if (!this.#batch) {
      const works: Work[] = [];
      this.#batch = { works, outcomes: endOfTick().then(() => this.#commit(works)) };
    }
    const index = this.#batch.works.push(work) - 1;
    const outcome = (await this.#batch.outcomes)[index] as PromiseSettledResult<T>;
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  }

  /** If one transaction fails, each is run again alone. That is rare, and savepoints would cost as much as writes. */
  async #commit(works: readonly Work[]): Promise<PromiseSettledResult<unknown>[]> {
    this.#batch = undefined;
    let begun = false;
    try {
      return await this.#db.transaction().execute(async (db) => {
        begun = true;
        const outcomes: PromiseSettledResult<unknown>[] = [];
        for (const work of works) outcomes.push({ status: 'fulfilled', value: await work(db) });
        return outcomes;
      });
    } catch (error) {
      if (!begun || works.length === 1) throw error;
      // There is one connection, so they run in order.
      return Promise.allSettled(works.map((work) => this.#db.transaction().execute(work)));
    }
  }
}
