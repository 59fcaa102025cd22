import { TurnpikeError } from '../util/errors.ts';
import { progressOn } from './progress.ts';
import { configuredStorage, type StorageFlags, secretsNote, storageCommand } from './storage.ts';
import { printable } from './terminal/printable.ts';

export const copyDbCommand = storageCommand('copy-db')
  .description('copy the SQLite database to the empty PostgreSQL database at TURNPIKE_DATABASE_URL')
  .action(async (flags: StorageFlags) => {
    const { dataDir, databaseUrl } = await configuredStorage(flags);
    if (!databaseUrl) {
      throw new TurnpikeError('invalid_setting', 'TURNPIKE_DATABASE_URL: set it to the database to copy to.');
    }
    const { copyToPostgres } = await import('../platform/lifecycle/copy.ts');
    const progress = progressOn(process.stderr, 'Copying rows');
    const rows = await copyToPostgres(dataDir, databaseUrl, progress.update).finally(progress.clear);
    console.log(
      `Copied ${rows.toLocaleString('en')} rows. The SQLite database keeps its data, and is marked as moved.`,
    );
    console.log('Start the server with this TURNPIKE_DATABASE_URL, and its TURNPIKE_SECRET and TURNPIKE_HOST_API_KEY.');
    console.log(printable(secretsNote(dataDir)));
  });
