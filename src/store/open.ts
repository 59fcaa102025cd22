import { mkdirSync } from 'node:fs';
import { storedSecret } from '../config/secrets.ts';
import type { Settings } from '../config/settings.ts';
import { TurnpikeError } from '../errors.ts';
import type { Log } from '../log.ts';
import type { Store } from './store.ts';

export interface Storage {
  store: Store;
  hostApiKey: string;
  secret: string;
}

type Where = Pick<Settings, 'dataDir' | 'databaseUrl' | 'hostApiKey' | 'secret' | 'limits'>;

/** Opens and migrates the database that the settings name. Only that one's driver is loaded. */
export async function openStorage(settings: Where, log: Log): Promise<Storage> {
  try {
    return await (settings.databaseUrl ? onPostgres(settings, settings.databaseUrl, log) : inDataDir(settings, log));
  } catch (error) {
    if (error instanceof TurnpikeError && error.code === 'invalid_setting') throw error;
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    const what = settings.databaseUrl
      ? 'TURNPIKE_DATABASE_URL: the database'
      : `TURNPIKE_DATA_DIR: ${settings.dataDir}`;
    throw new TurnpikeError('invalid_setting', `${what} cannot be used: ${explain(message) || code}`);
  }
}

function explain(message: string): string {
  if (/client password must be/.test(message)) return 'it asks for a password, and none is given';
  // Unlike psql, the driver checks the certificate under sslmode=require too.
  if (!/self.signed certificate|unable to (verify|get local issuer)/.test(message)) return message;
  return `${message}. Save your provider's CA certificate, and end the URL in ?sslmode=verify-full&sslrootcert=<that file>.`;
}

async function inDataDir({ dataDir, hostApiKey, secret }: Where, log: Log): Promise<Storage> {
  const { openSqlite } = await import('./sqlite.ts');
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  return {
    hostApiKey: hostApiKey ?? storedSecret(dataDir, 'host-api-key'),
    secret: secret ?? storedSecret(dataDir, 'secret'),
    store: await openSqlite(dataDir, log),
  };
}

async function onPostgres({ hostApiKey, secret, limits }: Where, url: string, log: Log): Promise<Storage> {
  if (!hostApiKey || !secret) {
    const name = hostApiKey ? 'TURNPIKE_SECRET' : 'TURNPIKE_HOST_API_KEY';
    const how =
      'Make one with "openssl rand -hex 32" or, if the data came from SQLite, take it from the data directory.';
    throw new TurnpikeError('invalid_setting', `${name}: with PostgreSQL, set it, the same on every replica. ${how}`);
  }
  // Part of a password would otherwise be taken for the host or the database, and be shown in the error.
  if (/^[^/]*\/\/[^/?#]*[/?#].*@/s.test(url)) {
    const how = 'In a user name or password, write @ as %40, / as %2F, ? as %3F and # as %23.';
    throw new TurnpikeError('invalid_setting', `TURNPIKE_DATABASE_URL: it has an @ after its host. ${how}`);
  }
  const { openPostgres } = await import('./postgres.ts');
  return { hostApiKey, secret, store: await openPostgres(url, limits.database, log) };
}
