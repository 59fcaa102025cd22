import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const read = (path) => readFileSync(join(ROOT, path), 'utf8');

/** The folders of `src` in the manual's tree, from the top down. */
const FOLDERS = read('docs/architecture.md')
  .match(/^src\/\n[\s\S]*?\n```/m)[0]
  .match(/(?<=^ {2})[\w-]+(?=\/)/gm);

const SOURCES = readdirSync(join(ROOT, 'src'), { recursive: true })
  .map((path) => path.replaceAll(sep, '/'))
  .filter((path) => path.endsWith('.ts') && !path.endsWith('.test.ts'));

const folderOf = (path) => path.split('/')[0];
const depthOf = (path) => FOLDERS.indexOf(folderOf(path));

/** The files of `src` that a file imports, at once or on demand. `loads` is false if it takes only types. */
function importsOf(from) {
  const found = [];
  function visit(node) {
    const isLazy = ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
    const specifier = (isLazy ? node.arguments[0] : node.moduleSpecifier)?.text;
    if (specifier?.startsWith('.')) {
      const to = posix.join(posix.dirname(from), specifier);
      if (!to.startsWith('../')) found.push({ from, to, loads: !(node.importClause ?? node).isTypeOnly });
    }
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(from, read(`src/${from}`), ts.ScriptTarget.Latest));
  return found;
}

const IMPORTS = SOURCES.flatMap(importsOf);
const named = (imports) => imports.map(({ from, to }) => `src/${from} imports src/${to}`);

it("has every folder of src in the manual's tree, and no loose file but the package's entry", () => {
  expect([...FOLDERS, 'index.ts'].sort()).toEqual([...new Set(SOURCES.map(folderOf))].sort());
});

it('loads code only from folders further down the tree', () => {
  const crossing = IMPORTS.filter(({ from, to, loads }) => loads && folderOf(from) !== folderOf(to));
  expect(crossing.length).toBeGreaterThan(100);
  expect(named(crossing.filter(({ from, to }) => depthOf(to) < depthOf(from)))).toEqual([]);
});

it('keeps even the types of the server out of what browsers import', () => {
  const isForBrowsers = (path) => /^(protocol|sdk\/client|util)\//.test(path);
  expect(named(IMPORTS.filter(({ from, to }) => isForBrowsers(from) && !isForBrowsers(to)))).toEqual([]);
});

it("never branches on a source's kind, so that a new kind needs no change elsewhere", () => {
  const asksKind = /\bkind [!=]== '(host|server|app|page|builtin)'/;
  expect(SOURCES.filter((path) => asksKind.test(read(`src/${path}`)))).toEqual([]);
});
