import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decode } from './decode.ts';
import { type Omission, readPlainFile } from './files.ts';
import { isSecretPath } from './secrets.ts';

/** The later file's rules win, and both win over `.git/info/exclude`. */
const RULE_FILES = ['.gitignore', '.turnpikeignore'];
const VERSION_CONTROL = ['.git', '.hg', '.svn'];
/** Machine-written files that would crowd the results. A `!` rule can include one again. */
const GENERATED = 'node_modules/ *.min.js *.min.css *.js.map *.css.map *.lock package-lock.json pnpm-lock.yaml go.sum';

export interface Found {
  /** From the root, with forward slashes. A folder's ends in one. */
  path: string;
  omitted?: Omission;
}

/** The rules of one folder. */
interface Layer {
  folder: string;
  rules: Ignore;
}

// Git ignores case where file systems usually do.
const newRules = () => ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true });

/**
 * Every file under `root` that no rule ignores, and whatever has to be left out unread. Follows no link. Rules are
 * matched from the top of the repository, so a part of it gives no file that the whole would leave out by name.
 */
export function* walk(root: string, dataDir: string): Generator<Found> {
  const top = repositoryOf(root) ?? root;

  function rulesIn(path: string): string | undefined {
    const bytes = readPlainFile(join(top, path));
    return typeof bytes === 'string' ? undefined : decode(bytes);
  }

  /** `undefined` if the folder or its rules cannot be read, since it is then unknown what must stay out. */
  function open(folder: string, outer: Layer[]): { entries: Dirent[]; layers: Layer[] } | undefined {
    const entries = entriesOf(join(top, folder));
    const ruleFiles = RULE_FILES.filter((name) => entries?.some((entry) => entry.name === name));
    const texts = ruleFiles.map((name) => rulesIn(folder + name));
    if (!entries || texts.includes(undefined)) return undefined;
    if (entries.some(({ name }) => name === '.git')) texts.unshift(rulesIn(`${folder}.git/info/exclude`));
    const layers = texts.length > 0 ? [...outer, { folder, rules: newRules().add(texts.join('\n')) }] : outer;
    return { entries, layers };
  }

  function* visit(folder: string, outer: Layer[]): Generator<Found> {
    const opened = open(folder, outer);
    if (!opened) return yield { path: folder, omitted: 'unreadable' };
    const { entries, layers } = opened;
    for (const entry of entries) {
      const path = folder + entry.name + (entry.isDirectory() ? '/' : '');
      if (VERSION_CONTROL.includes(entry.name) || isIgnored(layers, path)) continue;
      if (isSecretPath(path) || isOurs(folder, entry)) yield { path, omitted: 'secret' };
      else if (entry.isDirectory()) yield* visit(path, inside(layers, path));
      else if (entry.isFile()) yield { path };
      else yield { path, omitted: entry.isSymbolicLink() ? 'link' : 'unreadable' };
    }
  }

  const isOurs = (folder: string, entry: Dirent) => entry.isDirectory() && join(top, folder, entry.name) === dataDir;

  let start = '';
  let layers: Layer[] = [{ folder: '', rules: newRules().add(GENERATED.split(' ')) }];
  for (const name of relative(top, root).split(sep).filter(Boolean)) {
    const above = open(start, layers);
    if (!above) return yield { path: '', omitted: 'unreadable' };
    start += `${name}/`;
    // The folder that the user named is indexed even if it is ignored. Rules for the files in it still apply.
    layers = inside(above.layers, start);
  }
  for (const found of visit(start, layers)) yield { ...found, path: found.path.slice(start.length) };
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

function entriesOf(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

/** The innermost rule that matches the path decides. */
function isIgnored(layers: Layer[], path: string): boolean {
  for (const { folder, rules } of layers.toReversed()) {
    const { ignored, unignored } = rules.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Once an inner rule has included a folder again, an outer rule must stop ignoring its contents. */
function inside(layers: Layer[], path: string): Layer[] {
  return layers.map(({ folder, rules }) => {
    const below = path.slice(folder.length);
    if (!rules.ignores(below)) return { folder, rules };
    const anyFolderThisDeep = below.replace(/[^/]+/g, '*');
    return { folder, rules: newRules().add(rules).add(`!/${anyFolderThisDeep}`) };
  });
}
