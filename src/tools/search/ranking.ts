import { LRUCache } from 'lru-cache';
import { cut } from '../../util/text.ts';
import { compareText } from '../naming.ts';
import type { Listing, Tool } from '../source.ts';
import type { EmbeddingIndex } from './embedding-index.ts';
import { KeywordIndex } from './keyword-index.ts';

const QUERY_CHARS = 1_000;
const INDEXED_DESCRIPTION_CHARS = 1_000;
const CACHE_BYTES = 128 * 1024 * 1024;
const EXACT_NAME_SCORE = 2;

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
  fetchMethod: (_key, _stale, { context: tools }) => KeywordIndex.of(tools.map(documentOf)),
});

/** The tools that match a query, best first. A tool asked for by its exact name scores 2, and any other at most 1. */
export async function rankTools(listings: readonly Listing[], query: string, search: Search): Promise<Ranking> {
  const text = cut(query, QUERY_CHARS).trim();
  const tools = ([] as Tool[]).concat(...listings.map((listing) => listing.tools));
  const accepted = tools.map(search.accept);
  const candidates = tools.filter((_tool, id) => accepted[id]);
  if (!text || candidates.length === 0) return { backend: 'keyword', hits: [] };

  const [index, byMeaning] = await Promise.all([
    indexes.forceFetch(listings.map((listing) => listing.digest).join(), { context: tools }),
    search.embeddings?.similarities(candidates, text, search.signal),
  ]);
  const byKeyword = index.similarities(text).filter((_score, id) => accepted[id]);
  const scores = byMeaning ? blend(byKeyword, byMeaning) : byKeyword;

  const wanted = text.toLowerCase();
  const isWanted = (name: string) => name.length === wanted.length && name.toLowerCase() === wanted;
  for (const [id, { name, originalName }] of candidates.entries()) {
    if (isWanted(name) || isWanted(originalName)) scores[id] = EXACT_NAME_SCORE;
  }
  return { backend: byMeaning ? 'hybrid' : 'keyword', hits: best(candidates, scores, search.limit) };
}

function documentOf({ name, originalName, title, domain, description }: Tool) {
  // Do not index the defaults for a missing title or domain, which add no information.
  const heading = [name, title === originalName ? '' : title, domain === 'other' ? '' : domain].join(' ');
  return { heading, body: cut(description, INDEXED_DESCRIPTION_CHARS) };
}

/** Averages the two scores. Each model has its own range of cosines, so those are first scaled to run from 0 to 1. */
function blend(byKeyword: Float64Array, byMeaning: readonly number[]): Float64Array {
  const lowest = byMeaning.reduce((a, b) => Math.min(a, b));
  const range = byMeaning.reduce((a, b) => Math.max(a, b)) - lowest;
  return byKeyword.map((score, id) => (score + (range > 0 ? ((byMeaning[id] as number) - lowest) / range : 1)) / 2);
}

function best(tools: readonly Tool[], scores: Float64Array, limit: number): RankedTool[] {
  const order = (a: RankedTool, b: RankedTool) => b.score - a.score || compareText(a.tool.name, b.tool.name);
  const hits: RankedTool[] = [];
  for (const [id, tool] of tools.entries()) {
    const hit = { tool, score: scores[id] as number };
    const last = hits[limit - 1];
    if (hit.score === 0 || (last && order(last, hit) < 0)) continue;
    hits.splice(hits.findLastIndex((other) => order(other, hit) < 0) + 1, 0, hit);
    hits.splice(limit);
  }
  return hits;
}
