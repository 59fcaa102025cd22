import { closeSync, constants, fstatSync, openSync, readFileSync, realpathSync } from 'node:fs';

const MAX_FILE_BYTES = 1024 * 1024;

/** Why something under the root is not in the index, other than that a rule ignores it. */
export type Omission = 'secret' | 'binary' | 'too large' | 'link' | 'unreadable';

/** Reads a plain file, provided that no part of its path is a link, which could lead out of the root. */
export function readPlainFile(path: string): Buffer | Omission {
  try {
    if (realpathSync.native(path) !== path) return 'link';
    // Opening a named pipe would otherwise wait for a writer.
    const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const stats = fstatSync(file);
      if (!stats.isFile()) return 'unreadable';
      return stats.size > MAX_FILE_BYTES ? 'too large' : readFileSync(file);
    } finally {
      closeSync(file);
    }
  } catch {
    return 'unreadable';
  }
}
