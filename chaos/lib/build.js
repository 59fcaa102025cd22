import { cp, mkdtemp, readdir, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '../..');

/** Mistakes that are planted in a copy of the build, each with the fault that brings it out and what must be found. */
export const BREAKAGES = {
  'sends again after a crash': {
    from: /if \(call.state === "sent"\) return lostResult\(call, "The turn was interrupted/g,
    to: "if (call.state === 'sent' && call.card) call.state = 'waiting'; $&",
    fault: 'kill during a write',
    finding: 'duplicate write',
  },
  'takes a rejection for an approval': {
    from: /(?<=of decided\) )if \(decision === "deny"\)/g,
    to: 'if (false)',
    fault: 'duplicate decisions',
    finding: 'unapproved write',
  },
  "forgets a script's calls when it resumes it": {
    from: /const recorded = this.#calls.slice\(from, from \+ requests.length\);/g,
    to: 'this.#calls.length = from; const recorded = [];',
    fault: 'duplicate decisions',
    finding: 'duplicate write',
  },
  'acknowledges a message before it is stored': {
    from: /await chat.save\(\);(?=\s*return work;)/g,
    to: '',
    fault: 'kill during an answer',
    finding: 'lost message',
  },
};

/** The names of the command's files change from build to build, so the place is found by its text. */
async function plant(command, { from, to }) {
  let places = 0;
  for (const name of await readdir(command)) {
    const code = await readFile(join(command, name), 'utf8');
    const found = [...code.matchAll(from)].length;
    if (found > 0) await writeFile(join(command, name), code.replace(from, to));
    places += found;
  }
  if (places !== 1) throw new Error(`The command has ${places} places, not one, that match ${from}.`);
}

/** A copy of the shipped command in a folder of its own, which also holds the settings and the data. */
export async function copyBuild(breakage) {
  const folder = await mkdtemp(join(tmpdir(), 'turnpike-chaos-'));
  for (const name of ['dist/command', 'dist/web', 'package.json']) {
    await cp(join(ROOT, name), join(folder, name), { recursive: true });
  }
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  if (breakage) await plant(join(folder, 'dist/command'), breakage);
  return { folder, stop: () => rm(folder, { recursive: true }) };
}
