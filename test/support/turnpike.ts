import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { createTurnpike } from '../../src/index.ts';
import { apiAt } from './api.ts';
import { databaseFor } from './database.ts';

export const HOST_KEY = 'a-host-key-for-tests-0123456789abcdef';
export const COMMAND = resolve(import.meta.dirname, '../../dist/command/turnpike.js');

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'turnpike-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The runtime in this process, on a port and a data directory of its own. `restart` keeps both. */
export async function startTurnpike(options) {
  const logs = [];
  const dataDir = options.dataDir ?? temporaryFolder();
  const logTo = { write: (line) => logs.push(JSON.parse(line)) };
  const limits = { shutdownGraceMs: 50, ...options.limits };
  const database = await databaseFor(dataDir);
  const settings = {
    ...database,
    env: {},
    port: 0,
    hostApiKey: HOST_KEY,
    chatTasks: false,
    scripts: false,
    logTo,
    dataDir,
    ...options,
    limits,
  };
  let runtime = await createTurnpike(settings);
  onTestFinished(() => runtime.close());
  const url = await runtime.listen();
  return {
    ...apiAt(url, HOST_KEY),
    logs,
    dataDir,
    close: () => runtime.close(),
    async restart(changes = {}) {
      await runtime.close();
      runtime = await createTurnpike({ ...settings, port: Number(new URL(url).port), ...changes });
      await runtime.listen();
    },
  };
}

/** The built `turnpike serve` as a child process, with `cwd` as its working directory and only `env` around it. */
export async function spawnTurnpike(env, cwd = temporaryFolder()) {
  const dataDir = join(cwd, '.turnpike');
  const { databaseUrl, secret } = await databaseFor(dataDir);
  const database = { TURNPIKE_DATABASE_URL: databaseUrl, TURNPIKE_SECRET: secret };
  const child = spawn(process.execPath, [COMMAND, 'serve'], {
    cwd,
    env: { TURNPIKE_PORT: '0', TURNPIKE_HOST_API_KEY: HOST_KEY, ...database, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const kill = (signal) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await kill('SIGKILL')));
  const logs = [];
  const url = await new Promise<string>((listening, failed) => {
    exited.then(([code]) => failed(new Error(`turnpike serve ended with ${code}`)));
    createInterface(child.stdout).on('line', (line) => {
      logs.push(JSON.parse(line));
      if (logs.at(-1).msg === 'listening') listening(logs.at(-1).url);
    });
  });
  return { ...apiAt(url, HOST_KEY), logs, cwd, dataDir, port: new URL(url).port, pid: child.pid, kill };
}
