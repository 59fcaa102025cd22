import { LRUCache } from 'lru-cache';
import MiniSearch from 'minisearch';
import { cut } from '../text.ts';
import { compareText } from './naming.ts';
import type { Listing, Tool } from './source.ts';

const QUERY_CHARS = 1_000;
const QUERY_TERMS = 32;
const TERM_CHARS = 32;
const INDEXED_DESCRIPTION_CHARS = 1_000;
const CACHE_CHARS = 16 * 1024 * 1024;
const BOOSTS = { name: 3, title: 2, domain: 2, description: 1 };

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}`;
/** A run in a script that puts no spaces between words, or else a word. */
const RUNS = new RegExp(String.raw`((?:(?!\p{P})[${UNSPACED}])+)|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');
const CAMEL_HUMPS = /(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}(?!s(?!\p{Ll}))\p{Ll})/gu;
const STOP_WORDS = new Set('a an and are for i in is it me my of on or that the this to with'.split(' '));

interface RankedTool {
  tool: Tool;
  score: number;
}

const indexes = new LRUCache<string, MiniSearch>({ max: 256, maxSize: CACHE_CHARS });

/** The tools that match a query, best first. A tool asked for by its exact name scores 2, and any other at most 1. */
export function rankTools(
  listings: readonly Listing[],
  query: string,
  options: { limit: number; accept(tool: Tool): boolean },
): RankedTool[] {
  const tools = listings.flatMap((listing) => listing.tools);
  const text = cut(query, QUERY_CHARS).trim();
  const terms = [...new Set(termsOf(text))].slice(0, QUERY_TERMS);
  const hits = indexFor(listings, tools).search(terms.join(' '), {
    tokenize: (joined) => joined.split(' '),
    boost: BOOSTS,
    prefix: (term) => term.length >= 3,
  });
  const best = hits[0]?.score ?? 1;
  const scores = new Map<number, number>(hits.map(({ id, score }) => [id, score / best]));

  const wanted = text.toLowerCase();
  const isNamed = (tool: Tool) => tool.name.toLowerCase() === wanted || tool.originalName.toLowerCase() === wanted;
  const ranked = tools
    .map((tool, id) => ({ tool, score: isNamed(tool) ? 2 : (scores.get(id) ?? 0) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || compareText(a.tool.name, b.tool.name));

  const accepted: RankedTool[] = [];
  for (const hit of ranked) {
    if (accepted.length >= options.limit) break;
    if (options.accept(hit.tool)) accepted.push(hit);
  }
  return accepted;
}

/** An index knows a tool by its position, so it serves any listings with the same digests. */
function indexFor(listings: readonly Listing[], tools: readonly Tool[]): MiniSearch {
  const key = listings.map((listing) => listing.digest).join();
  const known = indexes.get(key);
  if (known) return known;

  const index = new MiniSearch({ fields: Object.keys(BOOSTS), tokenize: termsOf, processTerm: (term) => term });
  let size = 1;
  for (const [id, { name, title, domain, description }] of tools.entries()) {
    const start = cut(description, INDEXED_DESCRIPTION_CHARS);
    index.add({ id, name, title, domain, description: start });
    size += name.length + title.length + start.length;
  }
  indexes.set(key, index, { size: Math.min(size, CACHE_CHARS) });
  return index;
}

function termsOf(text: string): string[] {
  const unaccented = text.normalize('NFKD').replace(/[\u0300-\u036f]/g, '');
  const spaced = unaccented.normalize('NFC').replace(CAMEL_HUMPS, ' ').toLowerCase();
  const terms: string[] = [];
  for (const [run, unspaced] of spaced.matchAll(RUNS)) {
    if (unspaced) terms.push(...charactersAndPairs(run));
    else if (!STOP_WORDS.has(run)) terms.push(stem(cut(run, TERM_CHARS)));
  }
  return terms;
}

/** Neighbouring characters stand in for words. A Han character is often a word by itself. */
function charactersAndPairs(run: string): string[] {
  const characters = [...run];
  const pairs = characters.slice(1).map((character, index) => characters[index] + character);
  return [...pairs, ...characters.filter((character) => pairs.length === 0 || /\p{sc=Han}/u.test(character))];
}

/** Enough English for "invoices" to meet "invoice", and "shipping" to meet "shipped". */
function stem(word: string): string {
  if (word.length < 3) return word;
  return word
    .replace(/(?<=..)ie[sd]$/, 'y')
    .replace(/(?<=.[^s])s$/, '')
    .replace(/(?<=...)(?:ing|ed|e)$/, '')
    .replace(/(?<=..[^s])s$/, '')
    .replace(/(?<=..)([a-z])\1$/, '$1');
}
