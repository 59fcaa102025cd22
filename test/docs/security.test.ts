import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

it('SECURITY.md names a test that exists for each guarantee', () => {
  const rows = read('SECURITY.md').match(/^\| (?!Guarantee ).*/gm);
  const unproven = rows.filter((row) => {
    const [, name, path] = /\[(.+)\]\((.+\.test\.ts)\) \|$/.exec(row) ?? [];
    return !name || ![`'${name}',`, `"${name}",`].some((title) => read(path).includes(title));
  });
  expect(unproven).toEqual([]);
});
