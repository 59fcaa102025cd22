import { setImmediate } from 'node:timers/promises';
import { stemmer } from 'stemmer';
import { cut } from '../../util/text.ts';
import { isFunctionWord, wordsOf } from './words.ts';

const WORD_CHARS = 32;
const PIECE_CHARS = [3, 4];
const HEADING_WEIGHT = 1.7;
/** Enough to tell `sign_in` from `sign_out`, and too little to make a match. */
const FUNCTION_WORD_WEIGHT = 0.2;
/** What a document must share with a query: a whole word, or about three pieces. */
const LEAST_OVERLAP = 1;
const BUSY_MS = 5;
/** Roughly what a feature costs before it has any posting. */
const FEATURE_BYTES = 300;

export interface Document {
  heading: string;
  body: string;
}

interface Feature {
  /** The documents that have it, and its weight in each. */
  documents: number[];
  weights: number[];
  /** Its tally in the text that is being read. */
  count: number;
  weight: number;
}

type Share = [feature: Feature, weight: number];

/**
 * Cosine similarity of TF-IDF vectors. A word's features are its stem and its pieces of three and four letters,
 * which let "forecast" meet "weatherforecasts", a misspelling, or an inflection that the stemmer does not know.
 */
export class KeywordIndex {
  readonly #features = new Map<string, Feature>();
  readonly #lengths: Float64Array;
  bytes = 1;

  private constructor(size: number) {
    this.#lengths = new Float64Array(size);
  }

  /** Works in slices, between which other turns go on. */
  static async of(documents: readonly Document[]): Promise<KeywordIndex> {
    const index = new KeywordIndex(documents.length);
    const known = new Map<string, Share[]>();
    const sharesOf = (word: string) =>
      known.get(word) ?? (known.set(word, index.#sharesOf(word, true)).get(word) as Share[]);

    await inSlices(documents.entries(), ([id, { heading, body }]) => {
      const bodyWords = wordsOf(body).filter((word) => !isFunctionWord(word));
      const fields = [
        { words: wordsOf(heading).map(sharesOf), boost: HEADING_WEIGHT },
        { words: bodyWords.map(sharesOf), boost: 1 },
      ];
      tally(fields, (feature, weight) => {
        feature.documents.push(id);
        feature.weights.push(weight);
      });
    });
    const lengths = index.#lengths;
    await inSlices(index.#features.values(), (feature) => {
      const rarity = index.#rarity(feature);
      for (const [at, id] of feature.documents.entries()) {
        lengths[id] = (lengths[id] as number) + ((feature.weights[at] as number) * rarity) ** 2;
      }
      index.bytes += FEATURE_BYTES + feature.documents.length * 20;
    });
    return index;
  }

  /** Each document's similarity to the query, from 0 to 1. */
  similarities(query: string): Float64Array {
    const products = new Float64Array(this.#lengths.length);
    const overlaps = new Float64Array(this.#lengths.length);
    let queryLength = 0;
    tally([{ words: wordsOf(query).map((word) => this.#sharesOf(word, false)), boost: 1 }], (feature, weight) => {
      const { documents, weights } = feature;
      const rarity = this.#rarity(feature);
      queryLength += (weight * rarity) ** 2;
      for (let at = 0; at < documents.length; at++) {
        const id = documents[at] as number;
        products[id] = (products[id] as number) + weight * rarity * rarity * (weights[at] as number);
        overlaps[id] = (overlaps[id] as number) + weight;
      }
    });
    return products.map((product, id) =>
      (overlaps[id] as number) < LEAST_OVERLAP ? 0 : product / Math.sqrt(queryLength * (this.#lengths[id] as number)),
    );
  }

  #rarity({ documents }: Feature): number {
    return 1 + Math.log((1 + this.#lengths.length) / (1 + documents.length));
  }

  #sharesOf(word: string, learn: boolean): Share[] {
    return featuresOf(cut(word, WORD_CHARS)).flatMap(([key, weight]): Share[] => {
      if (learn && !this.#features.has(key))
        this.#features.set(key, { documents: [], weights: [], count: 0, weight: 0 });
      const feature = this.#features.get(key);
      return feature ? [[feature, weight]] : [];
    });
  }
}

function featuresOf(word: string): [key: string, weight: number][] {
  if (isFunctionWord(word)) return [[`~${word}`, FUNCTION_WORD_WEIGHT]];
  const features: [string, number][] = [[`=${stemmer(word)}`, 1]];
  const padded = ` ${word} `;
  for (const length of PIECE_CHARS) {
    for (let start = 0; start + length <= padded.length; start++) {
      // A long word has more pieces, and should not count for more on that account.
      features.push([padded.slice(start, start + length), padded.length ** -0.5]);
    }
  }
  return features;
}

/** Gives each feature of a text once, at its greatest weight. Repeats add to that less and less. */
function tally(fields: { words: Share[][]; boost: number }[], use: (feature: Feature, weight: number) => void): void {
  const seen: Feature[] = [];
  for (const { words, boost } of fields) {
    for (const shares of words) {
      for (const [feature, weight] of shares) {
        if (feature.count++ === 0) seen.push(feature);
        feature.weight = Math.max(feature.weight, weight * boost);
      }
    }
  }
  for (const feature of seen) {
    use(feature, feature.weight * (1 + Math.log(feature.count)));
    feature.count = 0;
    feature.weight = 0;
  }
}

async function inSlices<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let since = performance.now();
  for (const item of items) {
    work(item);
    if (performance.now() - since < BUSY_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}
