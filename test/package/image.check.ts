// There may be no Docker here, so this runs the Dockerfile's own command on the files that its build would be sent.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';
import { startModel } from '../support/model.ts';
import { temporaryFolder } from '../support/turnpike.ts';
import { CHECKOUT, packTarball, run } from './install.ts';

async function unpackedTarball() {
  const folder = temporaryFolder();
  await run(folder, 'tar', ['-xzf', await packTarball(folder)]);
  return join(folder, 'package');
}

function contextOf(root) {
  const context = temporaryFolder();
  for (const [, pattern] of readFileSync(join(root, 'deploy/Dockerfile.dockerignore'), 'utf8').matchAll(/^!(.+)/gm)) {
    const [start, end] = pattern.split('*');
    const paths = end ? readdirSync(root).filter((name) => name.startsWith(start) && name.endsWith(end)) : [pattern];
    for (const path of paths.filter((one) => existsSync(join(root, one)))) {
      cpSync(join(root, path), join(context, path), { recursive: true });
    }
  }
  return context;
}

it.each([
  ['a clone', () => CHECKOUT],
  ['the tarball', unpackedTarball],
])("builds from %s a server that starts with Compose's turnpike.yaml", async (_name, rootOf) => {
  const root = await rootOf();
  const context = contextOf(root);
  const [, build] = /^RUN ((?:.*\\\n)*.*)/m.exec(readFileSync(join(root, 'deploy/Dockerfile'), 'utf8'));
  await run(context, 'sh', ['-c', build]);

  const cwd = temporaryFolder();
  cpSync(join(root, 'deploy/turnpike.yaml'), join(cwd, 'turnpike.yaml'));
  const env = { ...(await startModel(() => 'Hello.')).env, TURNPIKE_PORT: '0' };
  const command = [join(context, 'dist/command/turnpike.js'), 'serve'];
  const child = spawn(process.execPath, command, { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill('SIGKILL') && (await exited)));
  let url;
  for await (const line of createInterface(child.stdout)) {
    url = JSON.parse(line).url;
    if (url) break;
  }
  const statuses = ['/sveda/ready', '/console/console.js'].map(async (path) => (await fetch(url + path)).status);
  expect(await Promise.all(statuses)).toEqual([200, 200]);
});
