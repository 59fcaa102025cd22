import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, constants, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { freePort, setDiskFull, until } from '../../chaos/lib/util.js';
import { startModel } from '../support/model.ts';
import { COMMAND, temporaryFolder } from '../support/turnpike.ts';

/** Serves with both outputs on `path`. Each of the unknown variables is logged at the start, in a line of 1 KB. */
async function serveTo(path, unknownVariables = 0) {
  const port = await freePort();
  const unknown = Array.from({ length: unknownVariables }, (_, index) => [`TURNPIKE_${index}`.padEnd(900, 'X'), '1']);
  const env = {
    ...(await startModel(() => 'Hello.')).env,
    ...Object.fromEntries(unknown),
    TURNPIKE_PORT: String(port),
  };
  const output = openSync(path, constants.O_RDWR | constants.O_CREAT);
  const child = spawn(process.execPath, [COMMAND, 'serve'], {
    cwd: temporaryFolder(),
    env,
    stdio: ['ignore', output, output],
  });
  closeSync(output);
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill('SIGKILL'));
  const isReady = () =>
    fetch(`http://127.0.0.1:${port}/sveda/ready`).then(
      ({ ok }) => ok,
      () => false,
    );
  await until('the server to be ready', isReady, 25_000);
  return { stop: () => child.kill('SIGTERM') && exited };
}

describe.runIf(process.platform === 'linux')('turnpike serve starts, serves and stops', () => {
  it('with its output on a full disk', async () => {
    expect(await (await serveTo('/dev/full')).stop()).toEqual([0, null]);
  });

  it('with its output on a pipe that nobody reads', async () => {
    const pipe = join(temporaryFolder(), 'pipe');
    execFileSync('mkfifo', [pipe]);
    expect(await (await serveTo(pipe, 200)).stop()).toEqual([0, null]);
  });
});

describe.runIf(process.platform === 'linux')('log lines that were lost are counted', () => {
  const LOG = join(import.meta.dirname, '../../dist/src/infra/log-output.js');

  /** Logs 6,000 lines of 1 KB when it is told to, and then says so on standard error. */
  async function startLogger(output) {
    const code = `const log = (await import(${JSON.stringify(LOG)})).createLog('error');
      process.stdin.on('data', () => {
        for (let line = 0; line < 6000; line++) log.error('x'.repeat(1000));
        console.error('logged');
      });`;
    const child = spawn(process.execPath, ['--input-type=module', '-e', code], { stdio: ['pipe', output, 'pipe'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    return { child, log: () => child.stdin.write('go') && once(child.stderr, 'data') };
  }

  function tally(text) {
    const lines = text
      .split('\n')
      .slice(0, -1)
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const reports = lines.filter(({ msg }) => msg === 'log lines were lost');
    return { reports: reports.length, total: lines.length - reports.length + (reports[0]?.lines ?? 0) };
  }

  it('once the disk has room again', async () => {
    const file = join(temporaryFolder(), 'log');
    const output = openSync(file, 'w');
    const { child, log } = await startLogger(output);
    closeSync(output);
    setDiskFull(child.pid, true);
    await log();
    setDiskFull(child.pid, false);
    await expect
      .poll(() => tally(readFileSync(file, 'utf8')), { timeout: 10_000 })
      .toEqual({ reports: 1, total: 6000 });
  });

  it('once the pipe is read again', async () => {
    const { child, log } = await startLogger('pipe');
    await log();
    let text = '';
    child.stdout.on('data', (bytes) => (text += bytes));
    await expect.poll(() => tally(text), { timeout: 10_000 }).toEqual({ reports: 1, total: 6000 });
  });
});
