import { stemmer } from 'stemmer';
import { isStopWord } from './words.ts';

const NGRAM_LENGTHS = [3, 4];
/** Enough to tell `sign_in` from `sign_out`, and too little to make a match. */
const FUNCTION_WORD_WEIGHT = 0.2;

/**
 * A word's features are its stem and its n-grams of three and four letters. N-grams let "forecast" match
 * "weatherforecasts", a misspelling, or an inflection that the stemmer does not know.
 */
export function featuresOf(word: string): [key: string, weight: number][] {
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

const LOGARITHMS = Float64Array.from({ length: 4_096 }, (_, count) => Math.log(count));
const log = (count: number) => (count < LOGARITHMS.length ? (LOGARITHMS[count] as number) : Math.log(count));

/** A feature's weight in a text: its greatest weight there, scaled by the logarithm of its count. */
export const termWeight = (greatest: number, count: number): number => greatest * (1 + log(count));

/** `logOfAll` is the logarithm of one more than the number of documents. */
export const inverseFrequency = (having: number, logOfAll: number): number => 1 + logOfAll - log(1 + having);

/** Counts the features of one text at a time, by id. A search does this for hundreds of texts, so it allocates nothing. */
export class FeatureTally {
  #counts = new Int32Array(0);
  #greatest = new Float32Array(0);
  #seen = new Int32Array(0);
  #size = 0;

  get features(): Int32Array {
    return this.#seen.subarray(0, this.#size);
  }

  /** Starts on a text whose features have ids below `limit`. */
  reset(limit: number): void {
    for (let at = 0; at < this.#size; at++) this.#counts[this.#seen[at] as number] = 0;
    this.#size = 0;
    if (limit <= this.#counts.length) return;
    this.#counts = new Int32Array(limit * 2);
    this.#greatest = new Float32Array(limit * 2);
    this.#seen = new Int32Array(limit * 2);
  }

  add(features: Int32Array, weights: Float32Array, boost: number): void {
    const counts = this.#counts;
    const greatest = this.#greatest;
    for (let at = 0; at < features.length; at++) {
      const feature = features[at] as number;
      const weight = (weights[at] as number) * boost;
      const count = counts[feature] as number;
      if (count === 0) this.#seen[this.#size++] = feature;
      if (count === 0 || weight > (greatest[feature] as number)) greatest[feature] = weight;
      counts[feature] = count + 1;
    }
  }

  has(feature: number): boolean {
    return this.#counts[feature] !== 0;
  }

  weightOf(feature: number): number {
    return termWeight(this.#greatest[feature] as number, this.#counts[feature] as number);
  }
}
