import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

export const CHECKOUT = resolve(import.meta.dirname, '../..');
export const MANIFEST = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));

/** Runs a program with `node` first on the PATH. A failure shows all that it printed. */
export async function run(cwd, command, args, node = process.execPath) {
  const env = { ...process.env, NODE_ENV: undefined, PATH: dirname(node) + delimiter + process.env.PATH };
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout.trim();
}

export const fetchNode = (folder, version) =>
  run(folder, 'npx', ['--yes', '--package', `node@${version}`, '--', 'node', '--print', 'process.execPath']);

export async function packTarball(folder) {
  await run(CHECKOUT, 'npm', ['pack', '--pack-destination', folder]);
  return join(folder, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
}

/** A repository of the working tree, so that what is not yet committed is checked too. */
export async function makeGitUrl(folder) {
  const repository = mkdtempSync(join(folder, 'repository-'));
  const listed = await run(CHECKOUT, 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const path of listed.split('\0')) {
    if (path && existsSync(join(CHECKOUT, path))) cpSync(join(CHECKOUT, path), join(repository, path));
  }
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '--all'], [...author, 'commit', '--quiet', '--message', 'Snapshot']]) {
    await run(repository, 'git', args);
  }
  return `git+${pathToFileURL(repository)}`;
}

/** A new project that depends on Turnpike, and holds the Express example and the files in `consumer`. */
export async function installProject(folder, source, node) {
  const project = mkdtempSync(join(folder, 'my project-'));
  writeFileSync(join(project, 'package.json'), '{"private": true, "type": "module"}');
  for (const files of ['examples/express', 'test/package/consumer']) {
    cpSync(join(CHECKOUT, files), project, { recursive: true });
  }
  const versions = { ...MANIFEST.dependencies, ...MANIFEST.devDependencies };
  const others = ['zod', 'express', '@types/node'].map((name) => `${name}@${versions[name]}`);
  const flags = ['--engine-strict', '--prefer-offline', '--no-audit', '--no-fund'];
  await run(project, 'npm', ['install', ...flags, source, ...others], node);
  return project;
}

export const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name).slice(folder.length + 1));
