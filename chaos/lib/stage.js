import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { copyBuild } from './build.js';
import { startPostgres } from './postgres.js';
import { freePort, until } from './util.js';

export const HOST_KEY = 'a-host-key-for-chaos-0123456789abcdef';
/** What an outage or a lapsed lease makes a process log. */
const EXPECTED = /store_unavailable|run_interrupted/;

/** `turnpike serve` on a port that it keeps from one start to the next. */
async function startReplica(folder, env) {
  const port = await freePort();
  let child;
  let exited;
  const logs = [];
  const endings = [];
  const isSurprise = (line) => line.includes('"level":"error"') && !EXPECTED.test(line);
  const replica = {
    port,
    url: `http://127.0.0.1:${port}`,
    /** Whether requests are to be sent here. */
    up: false,
    /** Errors in its log that no fault explains, and ends that nobody asked for. */
    get surprises() {
      return [...endings, ...logs.flatMap((log) => readFileSync(log, 'utf8').split('\n').filter(isSurprise))];
    },
    pid: () => child.pid,
    async start() {
      // A file, so that a full disk strikes the log too.
      const log = join(folder, `${port}.${logs.length}.log`);
      const output = openSync(log, 'w');
      logs.push(log);
      child = spawn(process.execPath, ['--max-old-space-size=512', 'dist/command/turnpike.js', 'serve'], {
        cwd: folder,
        env: { ...env, TURNPIKE_PORT: port },
        stdio: ['ignore', output, 'inherit'],
      });
      closeSync(output);
      exited = once(child, 'exit');
      exited.then(([code, signal]) => replica.up && endings.push(`It ended by itself, with ${code ?? signal}.`));
      await until('turnpike serve to listen', () => {
        if (child.exitCode !== null) throw new Error(`turnpike serve ended with ${child.exitCode}.`);
        return readFileSync(log, 'utf8').includes('"msg":"listening"');
      });
      replica.up = true;
    },
    /** Resolves to the exit code. */
    async stop(signal = 'SIGKILL') {
      replica.up = false;
      child.kill(signal);
      return (await exited)[0];
    },
  };
  await replica.start();
  return replica;
}

/** Turnpike as one process on SQLite, or as two replicas on PostgreSQL. */
export async function startStage(adopt, { database, model, settings, breakage }) {
  const { folder } = await adopt(copyBuild(breakage));
  const postgres = database === 'postgres' ? await adopt(startPostgres()) : undefined;
  await writeFile(join(folder, 'turnpike.yaml'), JSON.stringify(settings));
  const env = {
    TURNPIKE_HOST_API_KEY: HOST_KEY,
    TURNPIKE_SECRET: 'a-secret-for-chaos-0123456789abcdef',
    TURNPIKE_DATABASE_URL: postgres?.url,
    TURNPIKE_MODELS: 'compatible/mock',
    TURNPIKE_COMPATIBLE_BASE_URL: model.url,
  };
  const replicas = await Promise.all(Array.from({ length: postgres ? 2 : 1 }, () => adopt(startReplica(folder, env))));
  return { postgres, replicas };
}
