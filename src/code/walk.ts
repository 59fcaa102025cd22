import { type Dirent, readdirSync } from 'node:fs';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decode } from './decode.ts';
import { type Omission, readPlainFile } from './files.ts';
import { isSecretPath } from './secrets.ts';

/** The later wins. Git's own list of exclusions comes before both. */
const RULE_FILES = ['.gitignore', '.turnpikeignore'];
const VERSION_CONTROL = ['.git', '.hg', '.svn'];
/** Machine-written files that would crowd the results. Any rule can take one back. */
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

/** Every file under `root` that no rule ignores, and whatever has to be left out unread. Follows no link. */
export function* walk(root: string, dataDir: string): Generator<Found> {
  function rulesIn(path: string): string | undefined {
    const bytes = readPlainFile(join(root, path));
    return typeof bytes === 'string' ? undefined : decode(bytes);
  }

  function* visit(folder: string, outer: Layer[]): Generator<Found> {
    const entries = entriesOf(join(root, folder));
    const ruleFiles = RULE_FILES.filter((name) => entries?.some((entry) => entry.name === name));
    const texts = ruleFiles.map((name) => rulesIn(folder + name));
    // Without its rules, there is no telling what in a folder was meant to stay out.
    if (!entries || texts.includes(undefined)) return yield { path: folder, omitted: 'unreadable' };
    if (entries.some(({ name }) => name === '.git')) texts.unshift(rulesIn(`${folder}.git/info/exclude`));
    const layers = texts.length > 0 ? [...outer, { folder, rules: newRules().add(texts.join('\n')) }] : outer;

    for (const entry of entries) {
      const path = folder + entry.name + (entry.isDirectory() ? '/' : '');
      if (VERSION_CONTROL.includes(entry.name) || isIgnored(layers, path)) continue;
      if (isSecretPath(path) || isOurs(folder, entry)) yield { path, omitted: 'secret' };
      else if (entry.isDirectory()) yield* visit(path, inside(layers, path));
      else if (entry.isFile()) yield { path };
      else yield { path, omitted: entry.isSymbolicLink() ? 'link' : 'unreadable' };
    }
  }

  const isOurs = (folder: string, entry: Dirent) => entry.isDirectory() && join(root, folder, entry.name) === dataDir;
  yield* visit('', [{ folder: '', rules: newRules().add(GENERATED.split(' ')) }]);
}

function entriesOf(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return undefined;
  }
}

/** The innermost rule that speaks of the path decides. */
function isIgnored(layers: Layer[], path: string): boolean {
  for (const { folder, rules } of layers.toReversed()) {
    const { ignored, unignored } = rules.test(path.slice(folder.length));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Where an inner rule has taken a folder back, an outer one must not go on ignoring all that is in it. */
function inside(layers: Layer[], path: string): Layer[] {
  return layers.map(({ folder, rules }) => {
    const relative = path.slice(folder.length);
    if (!rules.ignores(relative)) return { folder, rules };
    const anyFolderThisDeep = relative.replace(/[^/]+/g, '*');
    return { folder, rules: newRules().add(rules).add(`!/${anyFolderThisDeep}`) };
  });
}
