// Installs the peers, then runs main.js on the Node that they need, on the core that the targets leave free.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chooseCores, NO_TELEMETRY } from './lib/machine.js';

const here = (path) => join(import.meta.dirname, path);

const cores = chooseCores();
const env = { ...process.env, ...NO_TELEMETRY, BENCH_TARGET_CORE: cores.target };

function run(command, args, options) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit', env, ...options });
  if (error) console.error(`The benchmark could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const wanted = readFileSync(here('package-lock.json'));
const installed = here('node_modules/.installed-from.json');
if (!existsSync(installed) || !readFileSync(installed).equals(wanted)) {
  // Standard output is kept for the tables.
  run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: here('.'),
    stdio: ['ignore', 2, 2],
  });
  writeFileSync(installed, wanted);
}
run('taskset', ['-c', cores.driver, here('node_modules/.bin/node'), here('main.js'), ...process.argv.slice(2)]);
