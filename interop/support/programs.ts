import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

/**
 * Runs a program until the test ends, with no variables but `env`, so that no proxy or telemetry setting reaches it.
 * `readLine` rejects, with the program's errors, if it ends first.
 */
export function startProgram([command, ...args], env = {}) {
  const child = spawn(command, args, { env });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  let errors = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    errors += text;
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ended = async () => ({ code: (await closed)[0], errors });
  return {
    ended,
    lines,
    writeLine: (line) => child.stdin.write(`${line}\n`),
    async readLine() {
      const { value, done } = await lines.next();
      if (done) throw new Error(`${[command, ...args].join(' ')} ended: ${(await ended()).errors}`);
      return value;
    },
  };
}
