import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as ownTick } from 'node:timers/promises';
import type { Settings } from '../../server/config/settings.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { Log } from '../log.ts';
import { explainStoreError } from './failures.ts';
import { keepOutOfGit, storedSecret } from './secrets.ts';
import type { Store } from './store.ts';

export interface Storage {
  store: Store;
  hostApiKey: string;
  secret: string;
}

type StorageSettings = Pick<Settings, 'dataDir' | 'databaseUrl' | 'hostApiKey' | 'secret' | 'otherSecret' | 'limits'>;

/** Opens and migrates the database that the settings name, and loads only its driver. */
export async function openStorage(settings: StorageSettings, log: Log): Promise<Storage> {
  try {
    return await (settings.databaseUrl
      ? openOnPostgres(settings, settings.databaseUrl, log)
      : openInDataDir(settings, log));
  } catch (error) {
    if (error instanceof TurnpikeError && error.code === 'invalid_setting') throw error;
    const what = settings.databaseUrl
      ? 'TURNPIKE_DATABASE_URL: the database'
      : `TURNPIKE_DATA_DIR: ${settings.dataDir}`;
    throw new TurnpikeError('invalid_setting', `${what} cannot be used: ${explainStoreError(error)}`);
  }
}

/**
 * Runtimes open one at a time, each in a tick of its own, so that no other runtime writes during a migration.
 * SQLite waits for a lock without yielding, so the holder could never free it.
 */
let lastOpening: Promise<unknown> = Promise.resolve();

async function openInDataDir(
  { dataDir, hostApiKey, secret, otherSecret }: StorageSettings,
  log: Log,
): Promise<Storage> {
  const [{ openSqlite }, { lockDataDir, refuseIfMoved }] = await Promise.all([
    import('./sqlite.ts'),
    import('./data-dir.ts'),
  ]);
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const unlock = lockDataDir(dataDir);
  try {
    refuseIfMoved(dataDir);
    keepOutOfGit(dataDir);
    if (!secret && !otherSecret) refuseIfSecretIsLost(dataDir);
    const secrets = {
      hostApiKey: hostApiKey ?? storedSecret(dataDir, 'host-api-key'),
      secret: secret ?? storedSecret(dataDir, 'secret'),
    };
    const opened = lastOpening.then(() => ownTick()).then(() => openSqlite(dataDir, log));
    lastOpening = opened.catch(() => {});
    const store = await opened;
    return { ...secrets, store: { ...store, close: () => store.close().finally(unlock) } };
  } catch (error) {
    unlock();
    throw error;
  }
}

/** A restore can leave a database without its secret. A newly generated one could not decrypt it. */
function refuseIfSecretIsLost(dataDir: string): void {
  if (!existsSync(join(dataDir, 'turnpike.db')) || existsSync(join(dataDir, 'secret'))) return;
  throw new TurnpikeError(
    'invalid_setting',
    `TURNPIKE_SECRET: ${dataDir} holds a database, but not its secret. ` +
      'Set the one that was in use, or put back the files "secret" and "host-api-key".',
  );
}

async function openOnPostgres(
  { hostApiKey, secret, limits }: StorageSettings,
  url: string,
  log: Log,
): Promise<Storage> {
  if (!hostApiKey || !secret) {
    const missing = [!hostApiKey && 'TURNPIKE_HOST_API_KEY', !secret && 'TURNPIKE_SECRET'].filter(Boolean).join(', ');
    const how =
      'If the data came from SQLite, take the files "host-api-key" and "secret" in its data directory. ' +
      'Otherwise make each with "openssl rand -hex 32".';
    throw new TurnpikeError(
      'invalid_setting',
      `${missing}: required with PostgreSQL, the same on every replica. ${how}`,
    );
  }
  const { openPostgres } = await import('./postgres.ts');
  const store = await openPostgres(url, limits.database, log);
  return { hostApiKey, secret, store };
}
