import { setImmediate } from 'node:timers/promises';
import { stemmer } from 'stemmer';
import { cut } from '../../util/text.ts';
import { isStopWord, wordsOf } from './words.ts';

const WORD_CHARS = 32;
const NGRAM_LENGTHS = [3, 4];
const HEADING_WEIGHT = 1.7;
/** Enough to tell `sign_in` from `sign_out`, and too little to make a match. */
const FUNCTION_WORD_WEIGHT = 0.2;
/** The least that a document must share with a query to match: a whole word, or about three n-grams. */
const MIN_OVERLAP = 1;
const SLICE_MS = 5;
/** The approximate memory that a feature takes without its postings. */
const FEATURE_BYTES = 300;

export interface Document {
  heading: string;
  body: string;
}

interface Feature {
  /** The documents that have this feature, and its weight in each. */
  documents: number[];
  weights: number[];
  /** Scratch fields for `countFeatures`: the count and greatest weight in the current text. */
  count: number;
  weight: number;
}

type WeightedFeature = [feature: Feature, weight: number];

/**
 * Cosine similarity of TF-IDF vectors. A word's features are its stem and its n-grams of three and four letters.
 * N-grams let "forecast" match "weatherforecasts", a misspelling, or an inflection that the stemmer does not know.
 */
export class KeywordIndex {
  readonly #features = new Map<string, Feature>();
  readonly #lengths: Float64Array;
  bytes = 1;

  private constructor(size: number) {
    this.#lengths = new Float64Array(size);
  }

  /** Builds the index in short slices, so that it does not block the event loop. */
  static async of(documents: readonly Document[]): Promise<KeywordIndex> {
    const index = new KeywordIndex(documents.length);
    const known = new Map<string, WeightedFeature[]>();
    const weightedFeatures = (word: string) =>
      known.get(word) ?? (known.set(word, index.#weightedFeatures(word, true)).get(word) as WeightedFeature[]);

    await inSlices(documents.entries(), ([id, { heading, body }]) => {
      const bodyWords = wordsOf(body).filter((word) => !isStopWord(word));
      const fields = [
        { words: wordsOf(heading).map(weightedFeatures), boost: HEADING_WEIGHT },
        { words: bodyWords.map(weightedFeatures), boost: 1 },
      ];
      countFeatures(fields, (feature, weight) => {
        feature.documents.push(id);
        feature.weights.push(weight);
      });
    });
    const lengths = index.#lengths;
    await inSlices(index.#features.values(), (feature) => {
      const idf = index.#idf(feature);
      for (const [at, id] of feature.documents.entries()) {
        lengths[id] = (lengths[id] as number) + ((feature.weights[at] as number) * idf) ** 2;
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
    countFeatures(
      [{ words: wordsOf(query).map((word) => this.#weightedFeatures(word, false)), boost: 1 }],
      (feature, weight) => {
        const { documents, weights } = feature;
        const idf = this.#idf(feature);
        queryLength += (weight * idf) ** 2;
        for (let at = 0; at < documents.length; at++) {
          const id = documents[at] as number;
          products[id] = (products[id] as number) + weight * idf * idf * (weights[at] as number);
          overlaps[id] = (overlaps[id] as number) + weight;
        }
      },
    );
    return products.map((product, id) =>
      (overlaps[id] as number) < MIN_OVERLAP ? 0 : product / Math.sqrt(queryLength * (this.#lengths[id] as number)),
    );
  }

  #idf({ documents }: Feature): number {
    return 1 + Math.log((1 + this.#lengths.length) / (1 + documents.length));
  }

  #weightedFeatures(word: string, addMissing: boolean): WeightedFeature[] {
    return featuresOf(cut(word, WORD_CHARS)).flatMap(([key, weight]): WeightedFeature[] => {
      if (addMissing && !this.#features.has(key))
        this.#features.set(key, { documents: [], weights: [], count: 0, weight: 0 });
      const feature = this.#features.get(key);
      return feature ? [[feature, weight]] : [];
    });
  }
}

function featuresOf(word: string): [key: string, weight: number][] {
  if (isStopWord(word)) return [[`~${word}`, FUNCTION_WORD_WEIGHT]];
  const features: [string, number][] = [[`=${stemmer(word)}`, 1]];
  const padded = ` ${word} `;
  for (const length of NGRAM_LENGTHS) {
    for (let start = 0; start + length <= padded.length; start++) {
      // Scale by length, so that a long word does not count for more by having more n-grams.
      features.push([padded.slice(start, start + length), padded.length ** -0.5]);
    }
  }
  return features;
}

/** Calls `use` once for each feature of a text, with its greatest weight scaled by the logarithm of its count. */
function countFeatures(
  fields: { words: WeightedFeature[][]; boost: number }[],
  use: (feature: Feature, weight: number) => void,
): void {
  const seen: Feature[] = [];
  for (const { words, boost } of fields) {
    for (const features of words) {
      for (const [feature, weight] of features) {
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
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}
