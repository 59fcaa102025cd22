import type { Limits } from '../infra/limits.ts';
import type { ToolSearch } from '../models/model.ts';
import { shareFairly, withinBudget } from './budget.ts';
import type { EmbeddingIndex } from './search/embedding-index.ts';
import { SEARCH_TOOL, searchSource } from './search/source.ts';
import { type Listing, type Source, SourceError, type Tool } from './source.ts';

export interface CatalogEntry {
  readonly tool: Tool;
  readonly source: Source;
}

export interface Listed {
  readonly source: Source;
  readonly listing: Listing;
}

export interface Failure {
  readonly source: Source;
  readonly error: SourceError;
}

/** The tools of one turn. */
export interface Catalog {
  readonly failures: readonly Failure[];
  /** Guidance from trusted servers. */
  readonly instructions: readonly string[];
  /** Tools left out because an earlier source has their name. */
  readonly shadowed: readonly CatalogEntry[];
  /** Any tool that a source listed, offered or not: `authorize` decides whether it runs. */
  find(name: string): CatalogEntry | undefined;
  all(): CatalogEntry[];
  /** What the model is shown for its next step. */
  offered(): Tool[];
  /** Present where some tools wait behind search. */
  search?(): ToolSearch;
}

/** Asks every source side by side. One that fails is reported, and the rest go on. */
export async function listSources(
  sources: readonly Source[],
  signal: AbortSignal,
  fresh: ReadonlySet<string>,
): Promise<(Listed | Failure)[]> {
  return Promise.all(
    sources.map(async (source) => {
      try {
        return { source, listing: await source.list({ signal, fresh: fresh.has(source.id) }) };
      } catch (error) {
        if (error instanceof SourceError) return { source, error };
        throw error;
      }
    }),
  );
}

interface Selection {
  permits(entry: CatalogEntry): boolean;
  /** Asks `permits` about every tool, once. Otherwise most of a large listing is asked about only when it is searched. */
  checksAll?: boolean;
  /** Whether the model is given this source's instructions. */
  mayInstruct(source: Source): boolean;
  /** The names that search has found in this chat. Search adds to them. */
  memory: { found: string[] };
  limits: Limits;
  embeddings?: EmbeddingIndex;
}

const indexes = new WeakMap<Listing, Map<string, Tool>>();

function toolIn(listing: Listing, name: string): Tool | undefined {
  if (!indexes.has(listing)) indexes.set(listing, new Map(listing.tools.map((tool) => [tool.name, tool])));
  return indexes.get(listing)?.get(name);
}

export function buildCatalog(results: readonly (Listed | Failure)[], selection: Selection): Catalog {
  const { permits, memory, limits, embeddings } = selection;
  const listed = results.filter((result) => 'listing' in result);
  const byName = new Map<string, CatalogEntry>();
  const shadowed: CatalogEntry[] = [];
  // The tools of the host and of configured servers share one budget.
  const pooled: Tool[] = [];
  const others: Tool[] = [];
  const ofApps = new Map<Source, Tool[]>();
  // An app's server and its page have one id, and one share.
  const shares = new Map<string, Tool[]>();
  const instructions: string[] = [];
  // Once a listing is known to need search, the rest of it is skipped, so that its size adds nothing to a turn.
  const partlyRead: Listed[] = [];
  function find(name: string): CatalogEntry | undefined {
    if (byName.has(name)) return byName.get(name);
    for (const { source, listing } of partlyRead) {
      const tool = toolIn(listing, name);
      if (tool) return { tool, source };
    }
    return undefined;
  }
  for (const { source, listing } of listed) {
    const permitted: Tool[] = [];
    const maySkip = source.traits.budget === 'searchable' && !selection.checksAll;
    const hasEnough = () => maySkip && permitted.length > limits.host.offeredTools;
    for (const tool of listing.tools) {
      if (!tool.alwaysLoaded && hasEnough()) continue;
      const entry = { tool, source };
      if (find(tool.name) || tool.name === SEARCH_TOOL.name) {
        shadowed.push(entry);
        continue;
      }
      byName.set(tool.name, entry);
      if (permits(entry)) permitted.push(tool);
    }
    if (hasEnough()) partlyRead.push({ source, listing });
    if (source.traits.budget === 'shared') {
      ofApps.set(source, permitted);
      shares.set(source.id, [...(shares.get(source.id) ?? []), ...permitted]);
    } else (source.traits.budget === 'searchable' ? pooled : others).push(...permitted);
    if (listing.instructions && permitted.length > 0 && selection.mayInstruct(source))
      instructions.push(listing.instructions);
  }

  const placed = shareFairly([...shares.values()], limits.apps);
  for (const [source, tools] of ofApps) {
    others.push(...tools.filter((tool) => placed.has(tool)));
    const crowdedOut = tools.filter((tool) => !placed.has(tool));
    for (const tool of crowdedOut) byName.delete(tool.name);
    if (crowdedOut.length > 0) source.onCrowdedOut?.(crowdedOut);
  }

  const catalog = {
    failures: results.filter((result) => 'error' in result),
    instructions,
    shadowed,
    find,
    all() {
      const skipped = partlyRead.flatMap(({ listing }) => listing.tools.map(({ name }) => name));
      return [...new Set([...byName.keys(), ...skipped])].flatMap((name) => find(name) ?? []);
    },
  };
  if (withinBudget(pooled, limits.host).length === pooled.length) {
    const all = [...pooled, ...others];
    return { ...catalog, offered: () => all };
  }

  const known = new Set(pooled);
  function isSearchable(tool: Tool): boolean {
    if (byName.has(tool.name)) return known.has(tool);
    const entry = find(tool.name);
    return entry?.tool === tool && permits(entry);
  }
  const listings = listed.filter(({ source }) => source.traits.budget === 'searchable').map(({ listing }) => listing);
  byName.set(SEARCH_TOOL.name, {
    tool: SEARCH_TOOL,
    source: searchSource({ listings, isSearchable, memory, embeddings, limits: limits.host }),
  });
  // A large connector must not push the product's own few tools behind search.
  const own = pooled.filter(({ name }) => !byName.get(name)?.source.traits.thirdParty);
  const ownFit = withinBudget(own, limits.host).length === own.length;
  const always = withinBudget(
    own.filter((tool) => ownFit || tool.alwaysLoaded),
    limits.host,
  );
  const found = () =>
    memory.found
      .flatMap((name) => find(name)?.tool ?? [])
      .filter((tool) => isSearchable(tool) && !always.includes(tool));
  return {
    ...catalog,
    search: () => ({ tool: SEARCH_TOOL.name, found: new Set(found().map(({ name }) => name)) }),
    offered() {
      // The latest finds win the budget, and go last, where they disturb a cached prefix least.
      return [SEARCH_TOOL, ...always, ...others, ...withinBudget(found().reverse(), limits.host).reverse()];
    },
  };
}
