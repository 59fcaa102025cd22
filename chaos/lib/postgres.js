import { execFile, execFileSync } from 'node:child_process';
import { chown, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePort } from './util.js';

const output = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();

/** A PostgreSQL server of its own, on loopback, with the default durability. Needs `pg_config` on the path. */
export async function startPostgres() {
  const programs = output('pg_config', '--bindir');
  const folder = await mkdtemp(join(tmpdir(), 'turnpike-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 && { uid: +output('id', '-u', 'postgres'), gid: +output('id', '-g', 'postgres') };
  if (user) await chown(folder, user.uid, user.gid);
  const env = { PGDATA: join(folder, 'data') };
  const run = (program, ...args) => promisify(execFile)(join(programs, program), args, { cwd: folder, env, ...user });
  const port = await freePort();
  const options = `-p ${port} -h 127.0.0.1 -k ${folder} -c max_connections=200`;

  const server = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    folder: env.PGDATA,
    log: join(folder, 'log'),
    start: () => run('pg_ctl', 'start', '--wait', '--log', 'log', '-o', options),
    /** As abrupt as a crash: the next start replays the log. */
    crash: () => run('pg_ctl', 'stop', '--wait', '--mode', 'immediate'),
    async query(text) {
      const client = new pg.Client(server.url);
      await client.connect();
      return (await client.query(text).finally(() => client.end())).rows;
    },
    dropConnections: () =>
      server.query("select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'turnpike'"),
    async stop() {
      await server.crash().catch(() => {});
      await rm(folder, { recursive: true });
    },
  };
  await run('initdb', '--no-sync', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale');
  await server.start();
  return server;
}
