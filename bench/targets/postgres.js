import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chown, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { start } from './turnpike.js';

const NOBODY = 65_534;

/** A new database with default settings, on the load's core. It listens only on a socket in its own folder. */
export async function startPostgres(bin) {
  const folder = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
  const remove = () => rm(folder, { recursive: true });
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const options = { ...user, cwd: folder, env: {}, stdio: ['ignore', 'ignore', 'pipe'] };
  try {
    if (user.uid) await chown(folder, NOBODY, NOBODY);
    execFileSync(join(bin, 'initdb'), ['-D', 'data', '-U', 'bench', '-A', 'trust', '-E', 'UTF8', '--no-sync'], options);
  } catch (error) {
    await remove();
    throw new Error(`No PostgreSQL could be started from ${bin}. Name its programs' folder with --postgres-bin.`, {
      cause: error,
    });
  }
  const server = spawn(join(bin, 'postgres'), ['-D', 'data', '-k', folder, '-h', ''], options);
  const exited = once(server, 'exit').finally(remove);
  await new Promise((resolve, reject) => {
    createInterface(server.stderr).on('line', (line) => line.includes('ready to accept') && resolve());
    exited.then(() => reject(new Error('PostgreSQL exited.')));
  });
  return {
    url: `postgres://bench@localhost/postgres?host=${folder}`,
    async stop() {
      server.kill('SIGINT');
      await exited;
    },
  };
}

export async function startOnPostgres(mocks, options) {
  const database = await startPostgres(options['postgres-bin']);
  const env = { TURNPIKE_DATABASE_URL: database.url, TURNPIKE_SECRET: randomBytes(32).toString('hex') };
  const turnpike = await start(mocks, env).catch(async (error) => {
    await database.stop();
    throw error;
  });
  return { ...turnpike, stop: () => turnpike.stop().finally(database.stop) };
}
