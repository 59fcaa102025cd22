import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { temporaryFolder } from './turnpike.ts';

/** Writes files, given as `{path: content}`, and returns the folder that they are in. */
export function writeTree(files, root = temporaryFolder()) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}
