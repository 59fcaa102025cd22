import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { explainStoreError } from '../../infra/store/failures.ts';
import { TurnpikeError } from '../../util/errors.ts';

/** The database in a data directory. Opening one that is not there would make an empty one. */
export function existingDatabase(dataDir: string): string {
  const path = join(dataDir, 'turnpike.db');
  if (existsSync(path)) return path;
  const remedy = "Name the server's data directory with --data-dir or TURNPIKE_DATA_DIR.";
  throw new TurnpikeError('invalid_setting', `There is no database at ${resolve(path)}. ${remedy}`);
}

/** An error that says what was not done, and why. */
export function explained(what: string, error: unknown): TurnpikeError {
  if (error instanceof TurnpikeError && error.code !== 'store_unavailable') return error;
  return new TurnpikeError('store_unavailable', `${what}: ${explainStoreError(error)}`);
}
