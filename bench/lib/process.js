import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { NO_TELEMETRY } from './machine.js';

const STOP_MS = 3000;

/**
 * Starts a Node program on the targets' core, with no environment but `env`, in a folder with only its `settings`.
 * Resolves once it has printed the `url` at which it listens, in a line of JSON.
 */
export async function startProcess(args, env = {}, settings = undefined) {
  const cwd = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
  if (settings) await writeFile(join(cwd, 'turnpike.yaml'), JSON.stringify(settings));
  const node = [process.execPath, '--import', import.meta.resolve('./probe.js')];
  const child = spawn('taskset', ['-c', process.env.BENCH_TARGET_CORE, ...node, ...args], {
    cwd,
    env: { PATH: process.env.PATH, NODE_ENV: 'production', ...NO_TELEMETRY, ...env },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit').finally(() => rm(cwd, { recursive: true }));
  const unlessExited = (promise) =>
    Promise.race([promise, exited.then(([code]) => Promise.reject(new Error(`${args.join(' ')} exited (${code}).`)))]);

  const listening = new Promise((resolve) => {
    createInterface(child.stdout).on('line', (line) => line.includes('"url":') && resolve(JSON.parse(line).url));
  });
  return {
    url: await unlessExited(listening),
    pid: child.pid,
    cwd,
    /** Puts one of the questions of probe.js. */
    async ask(question) {
      child.send(question);
      return (await unlessExited(once(child, 'message')))[0];
    },
    async stop() {
      child.kill();
      const impatience = setTimeout(() => child.kill('SIGKILL'), STOP_MS);
      await exited.finally(() => clearTimeout(impatience));
    },
  };
}
