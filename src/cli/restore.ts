import { TurnpikeError } from '../util/errors.ts';
import { configuredStorage, type StorageFlags, storageCommand } from './storage.ts';
import { printable } from './terminal/printable.ts';

const NEXT_STEPS =
  'Work that was unfinished in the backup will ask before it writes. Start the server with the secret that was in ' +
  'use then, and repeat the erasures, revocations and uninstalls made since.';

export const restoreCommand = storageCommand('restore')
  .description('put a backup in place of the SQLite database; stop the server first')
  .argument('[file]', 'a file that "turnpike backup" wrote')
  .option('--in-place', 'only record that the data is older than it was, after a disk was rolled back to a snapshot')
  .action(async (file: string | undefined, { inPlace, ...flags }: StorageFlags & { inPlace?: boolean }) => {
    if (Boolean(file) === Boolean(inPlace)) {
      throw new TurnpikeError('invalid_request', 'Give either the file of a backup or --in-place.');
    }
    const { dataDir, databaseUrl } = await configuredStorage(flags);
    if (file && databaseUrl) {
      throw new TurnpikeError(
        'invalid_setting',
        'The data is in PostgreSQL, and this command restores only SQLite. Use pg_restore or point-in-time recovery: ' +
          'the server notices either as it starts.',
      );
    }
    const { restore, markRestoredInPlace } = await import('../platform/lifecycle/restore.ts');
    if (file) {
      const replaced = restore(dataDir, file);
      console.log(printable(`Restored ${file} to ${dataDir}.`));
      if (replaced)
        console.log(printable(`The data that it replaced is in ${replaced}. Delete that once all is well.`));
    } else {
      await markRestoredInPlace(dataDir, databaseUrl);
      console.log('Marked the data as restored.');
    }
    console.log(NEXT_STEPS);
  });
