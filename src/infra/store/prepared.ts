import type { Compilable, CompiledQuery, QueryResult } from 'kysely';
import type { Db } from './store.ts';

type Value = string | number | null;
type Values<Args> = { [Name in keyof Args]: Value | readonly Value[] };

/** A placeholder for an argument, or for one item of a list, while a query is built. */
class Placeholder {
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

function placeholdersFor<Args extends object>(args: Args): Args {
  const placeholders = Object.entries(args).map(([name, value]) => [
    name,
    Array.isArray(value) ? value.map((_, index) => new Placeholder(name, index)) : new Placeholder(name),
  ]);
  return Object.fromEntries(placeholders);
}

/**
 * For the queries of every turn, which cost more to build than to run. `build` runs once for each database and
 * length of list, on placeholders: it may pass its arguments on as values, but not look at them.
 */
export function precompiled<Args extends Values<Args>, Row>(
  build: (db: Db, args: Args) => Compilable<Row>,
): (db: Db, args: Args) => CompiledQuery<Row> {
  const byDatabase = new WeakMap<object, Map<string, CompiledQuery<Row>>>();
  return (db, args) => {
    // Unlike `db`, the adapter is the same in every transaction.
    const { adapter } = db.getExecutor();
    const byLengths = byDatabase.get(adapter) ?? new Map<string, CompiledQuery<Row>>();
    let lengths = '';
    for (const value of Object.values(args)) if (Array.isArray(value)) lengths += `${value.length} `;
    let compiled = byLengths.get(lengths);
    if (!compiled) {
      compiled = build(db, placeholdersFor(args)).compile();
      byDatabase.set(adapter, byLengths.set(lengths, compiled));
    }
    const parameters = compiled.parameters.map((value) => (value instanceof Placeholder ? value.valueIn(args) : value));
    return { ...compiled, parameters };
  };
}

/** A `precompiled` query that is run at once. */
export function prepared<Args extends Values<Args>, Row>(
  build: (db: Db, args: Args) => Compilable<Row>,
): (db: Db, args: Args) => Promise<QueryResult<Row>> {
  const compile = precompiled(build);
  return (db, args) => db.executeQuery(compile(db, args));
}
