import { join, resolve } from 'node:path';

/** A folder of its own, so that it can be copied or removed together with SQLite's side files. */
export const indexPath = (dataDir: string): string => join(resolve(dataDir), 'code', 'index.db');
