import { cp, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const ROOT = join(import.meta.dirname, '../..');

/** Mistakes that are planted in a copy of the build, each with the fault that brings it out and what must be found. */
export const BREAKAGES = {
  'sends again after a crash': {
    file: 'chats/open-calls.js',
    from: "if (call.state === 'sent')",
    to: "if (call.state === 'sent' && call.card) call.state = 'waiting'; if (call.state === 'sent')",
    fault: 'kill during a write',
    finding: 'duplicate write',
  },
  'takes a rejection for an approval': {
    file: 'turn/admit.js',
    from: "if (decision === 'deny')",
    to: 'if (false)',
    fault: 'duplicate decisions',
    finding: 'unapproved write',
  },
  'acknowledges a message before it is stored': {
    file: 'turn/admit.js',
    from: 'await chat.save();',
    to: '',
    fault: 'kill during an answer',
    finding: 'lost message',
  },
};

/** A copy of the build in a folder of its own, which also holds the settings and the data. */
export async function copyBuild(breakage) {
  const folder = await mkdtemp(join(tmpdir(), 'turnpike-chaos-'));
  for (const name of ['dist', 'package.json']) await cp(join(ROOT, name), join(folder, name), { recursive: true });
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  if (breakage) {
    const file = join(folder, 'dist/src/agent', breakage.file);
    const code = await readFile(file, 'utf8');
    if (!code.includes(breakage.from)) throw new Error(`${breakage.file} no longer has: ${breakage.from}`);
    await writeFile(file, code.replace(breakage.from, breakage.to));
  }
  return { folder, stop: () => rm(folder, { recursive: true }) };
}
