// Installs the peers, then runs main.js on the Node that they need, on the core that the targets leave free.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { chooseCores, NO_TELEMETRY } from './lib/machine.js';

const here = (path) => join(import.meta.dirname, path);
const changedAt = (path) => statSync(here(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

const cores = chooseCores();
const env = { ...process.env, ...NO_TELEMETRY, BENCH_TARGET_CORE: cores.target };

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', env, ...options });
  if (error) console.error(`The benchmark could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  // Standard output is kept for the tables.
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: here('.'),
    stdio: ['ignore', 2, 2],
  });
}
run('taskset', ['-c', cores.driver, here('node_modules/.bin/node'), here('main.js'), ...process.argv.slice(2)]);
