import type { Compilable, CompiledQuery, QueryResult } from 'kysely';
import type { Db } from './store.ts';

type Value = string | number | null;
type Values<Args> = { [Name in keyof Args]: Value | readonly Value[] };

/** Stands in for an argument, or for one item of it, while a query is built. */
class Slot {
  readonly #name: string;
  readonly #index: number | undefined;

  constructor(name: string, index?: number) {
    this.#name = name;
    this.#index = index;
  }

  valueIn(args: Record<string, unknown>): unknown {
    const value = args[this.#name];
    return this.#index === undefined ? value : (value as unknown[])[this.#index];
  }
}

function slotsFor<Args extends object>(args: Args): Args {
  const slots = Object.entries(args).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map((_, index) => new Slot(name, index)) : new Slot(name),
  ]);
  return Object.fromEntries(slots);
}

/**
 * For the queries of every turn, which cost more to build than to run. `build` runs once for each database and
 * length of list, on stand-ins: it may pass its arguments on as values, but not look at them.
 */
export function prepared<Args extends Values<Args>, Row>(
  build: (db: Db, args: Args) => Compilable<Row>,
): (db: Db, args: Args) => Promise<QueryResult<Row>> {
  const byDatabase = new WeakMap<object, Map<string, CompiledQuery<Row>>>();
  return (db, args) => {
    // Unlike `db`, the adapter is the same in every transaction.
    const { adapter } = db.getExecutor();
    const byLengths = byDatabase.get(adapter) ?? new Map<string, CompiledQuery<Row>>();
    let lengths = '';
    for (const value of Object.values(args)) if (Array.isArray(value)) lengths += `${value.length} `;
    let compiled = byLengths.get(lengths);
    if (!compiled) {
      compiled = build(db, slotsFor(args)).compile();
      byDatabase.set(adapter, byLengths.set(lengths, compiled));
    }
    const parameters = compiled.parameters.map((value) => (value instanceof Slot ? value.valueIn(args) : value));
    return db.executeQuery({ ...compiled, parameters });
  };
}
