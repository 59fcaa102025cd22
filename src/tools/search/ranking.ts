import { LRUCache } from 'lru-cache';
import { itemsOf } from '../../util/json-schema.ts';
import { cut } from '../../util/text.ts';
import { compareText } from '../naming.ts';
import type { Listing, Tool } from '../source.ts';
import type { EmbeddingIndex } from './embedding-index.ts';
import { type Corpus, type Meaning, meaningAmong, queryText, rank } from './engine.ts';
import { KeywordIndex } from './keyword-index.ts';
import { inSlices } from './slices.ts';

const INDEXED_DESCRIPTION_CHARS = 1_000;
const CACHE_BYTES = 128 * 1024 * 1024;
const EXACT_NAME_SCORE = 2;
/** The tool for "list my orders" knows whose from the token, so it needs no argument. Other tools match less well. */
const ASKS_FOR_OWN = /^((list|show|get|find|search|view) (\w+ )?)?my\b/i;
const OTHER_TOOLS_WEIGHT = 0.5;

interface RankedTool {
  tool: Tool;
  score: number;
}

interface Ranking {
  backend: 'keyword' | 'hybrid';
  hits: RankedTool[];
}

interface Search {
  limit: number;
  accept(tool: Tool): boolean;
  embeddings?: EmbeddingIndex;
  signal?: AbortSignal;
}

/** An index refers to tools by position, so listings with the same digests can share it. */
const indexes = new LRUCache<string, KeywordIndex, readonly Tool[]>({
  max: 256,
  maxSize: CACHE_BYTES,
  sizeCalculation: (index) => Math.min(index.bytes, CACHE_BYTES),
  // An index that is evicted while it is being built must still serve the searches that wait for it.
  ignoreFetchAbort: true,
  async fetchMethod(_key, _stale, { context: tools }) {
    const index = new KeywordIndex();
    await inSlices(tools, (tool) => index.add(documentOf(tool)));
    return index;
  },
});

/** The tools that match a query, best first. A tool asked for by its exact name scores 2, and any other at most 1. */
export async function rankTools(listings: readonly Listing[], query: string, search: Search): Promise<Ranking> {
  const text = queryText(query);
  const tools = ([] as Tool[]).concat(...listings.map((listing) => listing.tools));
  const accepted = tools.map(search.accept);
  const candidates = tools.filter((_tool, id) => accepted[id]);
  if (!text || candidates.length === 0) return { backend: 'keyword', hits: [] };

  const [keywords, cosines] = await Promise.all([
    indexes.forceFetch(listings.map((listing) => listing.digest).join(), { context: tools }),
    search.embeddings?.similarities(candidates, text, search.signal),
  ]);
  const corpus: Corpus = { keywords, meaning: cosines && meaningOf(cosines, accepted), accept: (id) => !!accepted[id] };
  if (ASKS_FOR_OWN.test(text))
    corpus.weightOf = (id) => (readsWithoutArguments(tools[id] as Tool) ? 1 : OTHER_TOOLS_WEIGHT);
  const scores = new Map(rank([corpus], text).map(({ id, score }) => [tools[id] as Tool, score]));

  const wanted = text.toLowerCase();
  const isWanted = (name: string) => name.length === wanted.length && name.toLowerCase() === wanted;
  for (const tool of candidates) {
    if (isWanted(tool.name) || isWanted(tool.originalName)) scores.set(tool, EXACT_NAME_SCORE);
  }
  const hits = [...scores].map(([tool, score]) => ({ tool, score }));
  hits.sort((a, b) => b.score - a.score || compareText(a.tool.name, b.tool.name));
  return { backend: cosines ? 'hybrid' : 'keyword', hits: hits.slice(0, search.limit) };
}

const readsWithoutArguments = ({ mode, inputSchema }: Tool) =>
  mode === 'read' && itemsOf(inputSchema.required).length === 0;

function documentOf({ name, originalName, title, domain, description, searchText = description }: Tool) {
  // Do not index the defaults for a missing title or domain, which add no information.
  const heading = [name, title === originalName ? '' : title, domain === 'other' ? '' : domain].join(' ');
  return { heading, body: cut(searchText, INDEXED_DESCRIPTION_CHARS) };
}

/** `cosines` has one for each tool that was accepted. */
function meaningOf(cosines: readonly number[], accepted: readonly boolean[]): Meaning {
  const ids = [...accepted.keys()].filter((id) => accepted[id]);
  const byId = new Float64Array(accepted.length);
  for (const [at, id] of ids.entries()) byId[id] = cosines[at] as number;
  return meaningAmong(ids, cosines, (id) => byId[id] as number);
}
