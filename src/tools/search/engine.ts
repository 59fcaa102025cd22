import { cut } from '../../util/text.ts';
import { highest } from './highest.ts';
import { KeywordIndex } from './keyword-index.ts';

const QUERY_CHARS = 1_000;
/** How many documents of each corpus are scored exactly, by keywords and again by meaning. */
const SHORTLIST = 100;

/** How close a corpus's documents are to the query, by an embedding model. */
export interface Meaning {
  /** At most `SHORTLIST` documents that may be found. */
  nearest: readonly number[];
  /** The lowest cosine that was met on the way to those. */
  lowest: number;
  cosineOf(id: number): number;
}

export interface Corpus {
  keywords: KeywordIndex;
  /** Either every corpus of a search has it, or none. */
  meaning?: Meaning;
  accept?(id: number): boolean;
  /** Scales a document's score by keywords. At most 1. */
  weightOf?(id: number): number;
}

export interface Hit<Of> {
  corpus: Of;
  id: number;
  /** Above 0, and at most 1. */
  score: number;
}

/** The meaning of a corpus in which these documents have these cosines. */
export function meaningAmong(
  ids: readonly number[],
  cosines: readonly number[],
  cosineOf: Meaning['cosineOf'],
): Meaning {
  // Shifted, so that every score is above 0.
  const shifted = cosines.map((cosine) => cosine + 2);
  const nearest = highest(shifted, SHORTLIST).map((at) => ids[at] as number);
  return { nearest, lowest: cosines.reduce((a, b) => Math.min(a, b), 1), cosineOf };
}

/** The part of a query that counts. */
export const queryText = (query: string): string => cut(query, QUERY_CHARS).trim();

/** Ranks tools and knowledge alike: the documents that match a query, best first. */
export function rank<Of extends Corpus>(corpora: readonly Of[], text: string): Hit<Of>[] {
  const query = KeywordIndex.query(
    text,
    corpora.map(({ keywords }) => keywords),
  );
  const hits = corpora.flatMap((corpus) => {
    const { keywords, meaning, accept, weightOf = () => 1 } = corpus;
    const ids = [...new Set([...keywords.shortlist(query, SHORTLIST, accept), ...(meaning?.nearest ?? [])])];
    const similarities = keywords.similarities(query, ids);
    return ids.map((id, at) => ({ corpus, id, score: (similarities[at] as number) * weightOf(id) }));
  });
  blendInMeaning(hits);
  return hits.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
}

/** Averages the two scores. Each model has its own range of cosines, so those are first scaled to run from 0 to 1. */
function blendInMeaning(hits: Hit<Corpus>[]): void {
  const cosines = hits.flatMap(({ corpus, id }) => corpus.meaning?.cosineOf(id) ?? []);
  const lowest = Math.min(...cosines, ...hits.flatMap(({ corpus }) => corpus.meaning?.lowest ?? []));
  const range = Math.max(...cosines) - lowest;
  for (const [at, cosine] of cosines.entries()) {
    const hit = hits[at] as Hit<Corpus>;
    hit.score = (hit.score + (range > 0 ? (cosine - lowest) / range : 1)) / 2;
  }
}
