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

/** A feature's weight in a text: its greatest weight there, scaled by the logarithm of its count. */
export const termWeight = (greatest: number, count: number): number =>
  count === 1 ? greatest : greatest * (1 + Math.log(count));

export const inverseFrequency = (having: number, all: number): number => 1 + Math.log((1 + all) / (1 + having));
