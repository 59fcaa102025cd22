// The parts of the manual that need the installed package.
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { freePort } from '../../chaos/lib/util.js';
import { found, samplesAt, samplesIn } from '../support/manual.ts';
import { CHECKOUT, installProject, MANIFEST, makeGitUrl, run } from './install.ts';
import { compileSamples } from './manual/compile.ts';
import { walkAsOperator } from './manual/operator.ts';
import { openShell } from './manual/shell.ts';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'turnpike-manual-')));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const tarball = join(folder, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
let project;
beforeAll(async () => {
  // Packing empties dist/, and the other check packs the checkout meanwhile.
  const copy = fileURLToPath((await makeGitUrl(folder)).replace('git+', ''));
  symlinkSync(join(CHECKOUT, 'node_modules'), join(copy, 'node_modules'));
  await run(copy, 'npm', ['pack', '--pack-destination', folder]);
  project = await installProject(folder, tarball, process.execPath);
});

it("takes an operator from an empty folder to two replicas, and through each database's restore", () =>
  walkAsOperator(tarball));

it('has scripts that fit the types, and tables of events that match them', () => {
  expect(compileSamples(project)).toEqual([]);
});

it('names only commands and options that there are', async () => {
  const typed = samplesIn('sh').flatMap(({ code }) => found(code, /(?:^|=\S+ |--no )turnpike ([a-z].*)/gm));
  const commandOf = (line) => /^(knowledge )?\S+/.exec(line)[0];
  for (const command of new Set(typed.map(commandOf))) {
    const help = await run(project, 'npx', ['--no', '--', 'turnpike', ...command.split(' '), '--help']);
    expect(help).toContain(`Usage: turnpike ${command}`);
    const options = typed.filter((line) => line.startsWith(command)).flatMap((line) => found(line, / (--[\w-]+)/g));
    expect(found(help, / (--[\w-]+)/g), command).toEqual(expect.arrayContaining(options));
  }
});

it("gets a token from the demo with the manual's request", async () => {
  const { type } = openShell(project, {}, { 8787: await freePort() });
  await type('node_modules/.bin/turnpike demo --port 8787 >/dev/null &');
  await type('curl --silent --retry 60 --retry-delay 1 --retry-all-errors --fail http://127.0.0.1:8787/sveda/ready');
  expect(await type(samplesAt('docs/demo.md: A token for your own client')[0])).toContain('"token":"sveda_embed_');
});
