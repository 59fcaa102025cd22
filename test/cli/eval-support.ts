import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { COMMAND, temporaryFolder } from '../support/turnpike.ts';

/** Writes files into a folder, objects as YAML, and runs the built command there with only `env` around it. */
export function runCommand(args, { files = {}, env = {}, cwd = temporaryFolder() } = {}) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), typeof content === 'string' ? content : stringify(content));
  }
  return new Promise((resolve) => {
    execFile(process.execPath, [COMMAND, ...args], { cwd, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr, cwd }),
    );
  });
}

/** The table's verdicts, by case, with one for each configuration. */
export const verdictsIn = (stdout) =>
  Object.fromEntries(
    [...stdout.matchAll(/^(\S.*?) {4,}((?:pass|FAIL) \d.*)$/gm)].map(([, name, cells]) => [
      name,
      cells.match(/(pass|FAIL) \d+\/\d+/g).join(', '),
    ]),
  );
