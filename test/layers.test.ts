import { readdirSync, readFileSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const read = (path) => readFileSync(join(ROOT, path), 'utf8');

/** The folders and files of `src` in the manual's table, from the top down. */
const PARTS = read('docs/architecture.md')
  .match(/^\| Layer \|[\s\S]*?\n\n/m)[0]
  .match(/(?<=`)[\w.-]+(?=`)/g);

const SOURCES = readdirSync(join(ROOT, 'src'), { recursive: true })
  .map((path) => path.replaceAll(sep, '/'))
  .filter((path) => path.endsWith('.ts') && !path.endsWith('.test.ts'));

const partOf = (path) => path.split('/')[0];

const isHelper = (path) => !path.includes('/') && !PARTS.includes(path);
const depthOf = (path) => (isHelper(path) ? PARTS.length : PARTS.indexOf(partOf(path)));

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

it('places every folder of src in the order of layers, and nothing that is gone', () => {
  const parts = new Set(SOURCES.filter((path) => !isHelper(path)).map(partOf));
  expect(PARTS.toSorted()).toEqual([...parts].sort());
});

it('loads code only from parts that come later', () => {
  const crossing = IMPORTS.filter(({ from, to, loads }) => loads && partOf(from) !== partOf(to));
  expect(crossing.length).toBeGreaterThan(100);
  expect(named(crossing.filter(({ from, to }) => depthOf(to) < depthOf(from)))).toEqual([]);
});

it('keeps even the types of the server out of what browsers import', () => {
  const isForBrowsers = (path) => /^(wire|sdk\/client)\//.test(path) || isHelper(path);
  expect(named(IMPORTS.filter(({ from, to }) => isForBrowsers(from) && !isForBrowsers(to)))).toEqual([]);
});
