import { TurnpikeError } from '../util/errors.ts';
import { configuredStorage, type StorageFlags, secretsNote, storageCommand } from './storage.ts';
import { printable } from './terminal/printable.ts';

export const backupCommand = storageCommand('backup')
  .description('copy the SQLite database to a file; the server can keep running')
  .argument('<file>', 'a file that does not exist yet')
  .action(async (file: string, flags: StorageFlags) => {
    const { dataDir, databaseUrl } = await configuredStorage(flags);
    if (databaseUrl) {
      throw new TurnpikeError(
        'invalid_setting',
        "The data is in PostgreSQL, and this command backs up only SQLite. Use your provider's backups, or run: " +
          'pg_dump --format=custom --file=turnpike.dump "$TURNPIKE_DATABASE_URL"',
      );
    }
    const { backUp } = await import('../platform/lifecycle/backup.ts');
    const bytes = backUp(dataDir, file);
    console.log(printable(`Saved ${file} (${bytes.toLocaleString('en')} bytes).`));
    console.log('Keep TURNPIKE_SECRET and TURNPIKE_HOST_API_KEY too, in another place: they are not in this file.');
    console.log(printable(secretsNote(dataDir)));
  });
