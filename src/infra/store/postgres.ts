import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import { storeUnavailable } from '../../util/errors.ts';
import { steadyNow } from '../../util/time.ts';
import type { Limits } from '../limits.ts';
import type { Log } from '../log.ts';
import { writeAtOnce, writeInOrder } from './guarded-write.ts';
import { migrate } from './migrate.ts';
import { originReader } from './postgres-origin.ts';
import { driverUrl } from './postgres-url.ts';
import type { Db, Store, TransactionOptions } from './store.ts';
import type { Tables } from './tables.ts';

/** Any number will do, as long as all replicas use the same one. */
const MIGRATION_LOCK = 0x7475726e;
/** A serialization failure and a deadlock: the transaction was undone, and can be run again. */
const CONFLICTS = ['40001', '40P01'];
const READ_ONLY = '25006';
/** The time to plan a statement grows faster than the number of its parts. */
const WRITES_PER_STATEMENT = 40;

/** Every count and time that is stored fits a number. */
const types = new pg.TypeOverrides();
for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);

/** Turns `synchronous_commit` on for one transaction if it is off. A stricter setting is left as it is. */
const WAIT_FOR_DISK = sql`
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`;

/** A pool in the shape that Kysely drives, whose every failure is `store_unavailable`. */
function connectPostgres(config: pg.PoolConfig, log: Log, idleInTransactionMs = 0): PostgresPool {
  const pool = new pg.Pool({ ...config, types, keepAlive: true, fallback_application_name: 'turnpike' });
  pool.on('error', ({ message }) => log.warn({ reason: message }, 'an idle database connection was lost'));
  // The query under way rejects with the same error. Without a listener, it would end the process.
  pool.on('connect', (client) => client.on('error', () => {}));
  const refuse = (cause: unknown): never => {
    throw storeUnavailable(cause);
  };

  // A replica that freezes in a transaction must not keep its locks. PgBouncer refuses this as a connection's setting.
  const idleLimit = `; set local idle_in_transaction_session_timeout = ${idleInTransactionMs}`;
  const limited = (text: string) => (/^(begin|start transaction)/.test(text) ? text + idleLimit : text);

  async function connect(): Promise<PostgresPoolClient> {
    const client = await pool.connect().catch(refuse);
    let broken: Error | undefined;
    const query = (text: string, values: unknown[]) =>
      (broken ? Promise.reject(broken) : client.query(limited(text), values)).catch((error: Error) => {
        // After anything but the server's own refusal, nobody knows what state the connection is in. One that is
        // read-only may lead to the old primary after a failover, which a new connection would not.
        const refused = error instanceof pg.DatabaseError && error.severity !== 'FATAL' && error.code !== READ_ONLY;
        if (!refused) broken = error;
        return refuse(error);
      });
    return { query, release: () => client.release(broken) } as unknown as PostgresPoolClient;
  }
  return { connect, end: () => pool.end() };
}

async function migrateUnderLock(config: pg.PoolConfig, log: Log): Promise<void> {
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool: connectPostgres(config, log) }) });
  try {
    // Read committed, whatever the server's default, to see what the lock's previous holder has migrated.
    await db
      .transaction()
      .setIsolationLevel('read committed')
      .execute(async (transaction) => {
        const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(transaction);
        const encoding = rows[0]?.server_encoding;
        if (encoding !== 'UTF8') throw new Error(`its encoding is ${encoding}. Create it with ENCODING 'UTF8'.`);
        await sql`select pg_advisory_xact_lock(${MIGRATION_LOCK})`.execute(transaction);
        await migrate(transaction);
      });
  } finally {
    await db.destroy();
  }
}

export async function openPostgres(url: string, limits: Limits['database'], log: Log): Promise<Store> {
  const config = { connectionString: driverUrl(url), connectionTimeoutMillis: limits.timeoutMs };
  // A migration takes as long as it needs.
  await migrateUnderLock(config, log);
  const pool = connectPostgres(
    { ...config, max: limits.connections, query_timeout: limits.timeoutMs },
    log,
    limits.timeoutMs,
  );
  const db = new Kysely<Tables>({ dialect: new PostgresDialect({ pool }) });

  let retries: Promise<unknown> = Promise.resolve();

  function retryingConflicts<T>(attempt: () => Promise<T>): Promise<T> {
    const deadline = steadyNow() + limits.timeoutMs;
    function retry(error: Error): Promise<T> {
      if (!CONFLICTS.includes(Object(error.cause).code)) throw error;
      // Retries run one at a time. In parallel they would conflict again, and the work would grow quadratically.
      const retried = retries.then(() =>
        steadyNow() < deadline ? attempt() : Promise.reject(storeUnavailable(error)),
      );
      retries = retried.catch(() => {});
      return retried.catch(retry);
    }
    return attempt().catch(retry);
  }

  function transaction<T>(work: (db: Db) => Promise<T>, options: TransactionOptions = {}): Promise<T> {
    const isolated = db.transaction().setIsolationLevel(options.guarded ? 'read committed' : 'serializable');
    return retryingConflicts(() =>
      isolated.execute(async (inside) => {
        if (options.durable) await WAIT_FOR_DISK.execute(inside);
        return work(inside);
      }),
    );
  }

  const writeGuarded: Store['writeGuarded'] = (write, { durable } = {}) =>
    durable || (write.writes?.length ?? 0) > WRITES_PER_STATEMENT
      ? transaction((inside) => writeInOrder(inside, write), { durable, guarded: true })
      : retryingConflicts(() => writeAtOnce(db, write));

  return { db, transaction, writeGuarded, origin: originReader(db), scrub: async () => {}, close: () => db.destroy() };
}
