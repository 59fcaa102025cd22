import table from './context-windows.json' with { type: 'json' };

const DEFAULT_CONTEXT_TOKENS = 128_000;

/** For each group of models, patterns of names with their windows. The first pattern that fits decides. */
const WINDOWS: Record<string, Record<string, number> | undefined> = table;
/** Models for which the table's source states no window. */
const MISSING = { '^gemini-(2\\.5|3|3\\.1)-pro(-preview|$)': 1_048_576 };

/**
 * A model's context window. Claude, GPT and Gemini have the same one wherever they are served. An open model has the
 * one that its server was started with, so it is looked up only under a provider that the table knows.
 */
export function contextWindowOf(provider: string, name: string): number {
  const fullName = name.toLowerCase();
  // Routers and clouds wrap the vendor's name: `anthropic/claude-…:online` or `eu.anthropic.claude-…-v1:0`.
  const vendorName = fullName.replace(/^(.*\/)?([a-z-]+\.)*|-v\d(:\d)?$|:[a-z]+$/g, '');
  return (
    find(WINDOWS[provider], fullName) ??
    find(WINDOWS.anywhere, vendorName) ??
    find(MISSING, vendorName) ??
    DEFAULT_CONTEXT_TOKENS
  );
}

const find = (windows: Record<string, number> | undefined, name: string) =>
  Object.entries(windows ?? {}).find(([pattern]) => new RegExp(pattern).test(name))?.[1];
