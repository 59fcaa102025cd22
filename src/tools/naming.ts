import { sha256 } from '../util/json.ts';

/** The longest tool name that every model provider accepts. */
export const MAX_NAME_CHARS = 64;
const MAX_SLUG_CHARS = 24;
const SUFFIX_CHARS = 7;

interface NamingRules {
  thirdParty?: boolean;
  /** A slug, from `slugify`. */
  prefix?: string;
  limits: { nameChars: number };
}

/** A prefix for the tools of a server or an app. It holds no `__` and never ends in `_`, so it reads only one way. */
export function slugify(name: string): string {
  const words = name.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  const latin = words.match(/[a-z0-9]+/g)?.join('_');
  const slug = latin === undefined ? `app${suffixFor(name)}` : latin.replace(/^\d/, 'app_$&');
  return slug.slice(0, MAX_SLUG_CHARS).replace(/_$/, '');
}

export function withPrefix(name: string, { prefix }: NamingRules): string {
  return prefix ? `${prefix}__${name}` : name;
}

/** Pairs each tool with a name of its own for the model. The order of the tools makes no difference to the names. */
export function assignNames<T extends { originalName: string }>(
  tools: readonly T[],
  rules: NamingRules,
): (T & { name: string })[] {
  const room = Math.min(rules.limits.nameChars, MAX_NAME_CHARS - withPrefix('', rules).length);
  const wishes = tools
    .toSorted((a, b) => compareText(a.originalName, b.originalName))
    .map((tool) => ({ tool, wish: acceptable(tool.originalName, rules).slice(0, room) }));
  const claims = new Map<string, number>();
  for (const { wish } of wishes) claims.set(wish, (claims.get(wish) ?? 0) + 1);

  return wishes.map(({ tool, wish }) => {
    let name = wish;
    if (wish !== tool.originalName && claims.get(wish) !== 1) {
      const stem = wish.slice(0, Math.max(0, room - SUFFIX_CHARS));
      for (let attempt = 0; claims.has(name); attempt++) name = stem + suffixFor(`${attempt}:${tool.originalName}`);
      claims.set(name, 1);
    }
    return { ...tool, name: withPrefix(name, rules) };
  });
}

/** The same order on every machine, whatever its locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

function acceptable(name: string, { thirdParty, prefix }: NamingRules): string {
  const replaced = name.replace(thirdParty ? /\W/gu : /[^\w-]/gu, '_');
  return prefix ? replaced : replaced.replace(/^[\d-]/, '_$&');
}

function suffixFor(text: string): string {
  return `_${Buffer.from(sha256(text), 'base64url').toString('hex')}`.slice(0, SUFFIX_CHARS);
}
