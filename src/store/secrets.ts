import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseOrRefuse, secretSchema } from '../validation.ts';

/** The secret in a file of the data directory, generated on first use. */
export function storedSecret(dataDir: string, name: string): string {
  const path = join(dataDir, name);
  if (!existsSync(path)) {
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
