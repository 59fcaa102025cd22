import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { copyBuild } from './build.js';
import { startPostgres } from './postgres.js';
import { freePort } from './util.js';

export const HOST_KEY = 'a-host-key-for-chaos-0123456789abcdef';
/** What an outage or a lapsed lease makes a process log. */
const EXPECTED = /store_unavailable|run_interrupted/;

/** `turnpike serve` on a port that it keeps from one start to the next. */
async function startReplica(folder, env) {
  const port = await freePort();
  let child;
  let exited;
  const replica = {
    port,
    url: `http://127.0.0.1:${port}`,
    /** Whether requests are to be sent here. */
    up: false,
    /** Errors in its log that no fault explains, and ends that nobody asked for. */
    surprises: [],
    pid: () => child.pid,
    async start() {
      child = spawn(process.execPath, ['dist/src/cli/main.js', 'serve'], {
        cwd: folder,
        env: { ...env, TURNPIKE_PORT: port },
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      exited = once(child, 'exit');
      await new Promise((listening, failed) => {
        exited.then(([code]) => {
          if (replica.up) replica.surprises.push(`It ended by itself, with ${code}.`);
          failed(new Error(`turnpike serve ended with ${code}.`));
        });
        createInterface(child.stdout).on('line', (line) => {
          if (line.includes('"msg":"listening"')) listening();
          if (line.includes('"level":"error"') && !EXPECTED.test(line)) replica.surprises.push(line);
        });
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
