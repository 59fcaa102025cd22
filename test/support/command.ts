import { execFile } from 'node:child_process';
import { COMMAND } from './turnpike.ts';

/** Runs the built command in a folder. Without `input`, its standard input stays open. */
export function runCommand(cwd, args, { env = {}, input = undefined } = {}) {
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [COMMAND, ...args],
      { cwd, env, maxBuffer: 2 ** 26 },
      (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
    if (input !== undefined) child.stdin.end(input);
  });
}
