import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { installDocuments } from './documents.js';
import { CONVERTER, GITEA, GO_APP, inExamples, inInterop, LLAMA, SMALL_MODEL, VENV } from './paths.ts';

async function run(command, args, cwd = inInterop('.')) {
  await promisify(execFile)(command, args, { cwd }).catch((error) => {
    if (error.code !== 'ENOENT') throw error;
    throw new Error(`The interop tests need "${command}" on the PATH. See interop/README.md.`);
  });
}

/** Installs into `folder`, unless that was done to the end from the same lists. */
async function whenChanged(lists, folder, install) {
  const wanted = lists.map((list) => readFileSync(list, 'utf8')).join('');
  const stamp = `${folder}/.installed-from`;
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  await install();
  writeFileSync(stamp, wanted);
}

async function installPython(folder, list) {
  await run('python3', ['-m', 'venv', '--clear', folder]);
  await run(`${folder}/bin/python`, ['-m', 'pip', 'install', '--only-binary', ':all:', '--no-deps', '-r', list]);
}

const installConda = (folder, list) =>
  whenChanged([inInterop(list)], folder, () =>
    run('micromamba', ['create', '--yes', '--quiet', '-p', folder, '-c', 'conda-forge', '--file', list]),
  );

/** Without micromamba nothing is installed, and the tests on llama.cpp and Gitea say that they were skipped. */
async function installPrograms() {
  if (spawnSync('micromamba', ['--version']).error) return;
  await Promise.all([
    // One after the other, since they share micromamba's cache.
    installConda(LLAMA, 'conda.txt').then(() => installConda(GITEA, 'conda-gitea.txt')),
    whenChanged([inInterop('requirements-model.txt'), inInterop('support/make_gguf.py')], CONVERTER, async () => {
      await installPython(CONVERTER, 'requirements-model.txt');
      await run(`${CONVERTER}/bin/python`, ['support/make_gguf.py', SMALL_MODEL]);
    }),
  ]);
}

export default async function installPeers() {
  console.log("Installing others' software, which takes a few minutes the first time.");
  await Promise.all([
    whenChanged([inInterop('package-lock.json')], inInterop('node_modules'), () =>
      // The suite runs on a Node of its own, so the engines that it names do not concern this one.
      run('npm', ['ci', '--ignore-scripts', '--no-engine-strict', '--no-audit', '--no-fund']),
    ),
    whenChanged([inInterop('requirements.txt'), inExamples('app-python/requirements.txt')], VENV, () =>
      installPython(VENV, 'requirements.txt'),
    ),
    installPrograms(),
    installDocuments(),
    run('go', ['build', '-buildvcs=false', '-o', GO_APP, '.'], inExamples('app-go')),
  ]);
}
