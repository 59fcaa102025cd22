import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseOrRefuse, secretSchema } from '../../util/validation.ts';

/** Listed one by one, since the data directory may hold the user's own files too. */
const OUR_FILES = [
  '.gitignore',
  'secret',
  'host-api-key',
  'doctor-key',
  'turnpike.db*',
  'turnpike.lock',
  'moved-to-postgres',
  'code/index.db*',
];

/** The default data directory lies in the host's project, where `git add` would take its keys and chats. */
export function keepOutOfGit(dataDir: string): void {
  const path = join(dataDir, '.gitignore');
  if (!existsSync(path)) writeFileSync(path, OUR_FILES.map((name) => `/${name}\n`).join(''), { mode: 0o600 });
}

/** The secret in a file of the data directory, generated on first use. */
export function storedSecret(dataDir: string, name: string): string {
  const path = join(dataDir, name);
  if (!existsSync(path)) {
    keepOutOfGit(dataDir);
    // Linking a finished file means that neither a crash nor a second process can leave half a secret, or two.
    const draft = `${path}.${randomBytes(6).toString('hex')}`;
    writeFileSync(draft, `${randomBytes(32).toString('hex')}\n`, { mode: 0o600, flush: true });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return parseOrRefuse(secretSchema, readFileSync(path, 'utf8'), 'invalid_setting', () => path);
}
