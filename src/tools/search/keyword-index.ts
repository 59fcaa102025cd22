import { FeatureTally, featuresOf, inverseFrequency, termWeight } from './features.ts';
import { highest } from './highest.ts';
import { isStopWord, wordsOf } from './words.ts';

const WORD_CHARS = 32;
const HEADING_WEIGHT = 1.7;
/** The least that a document must share with a query to match: a whole word, or about three n-grams. */
const MIN_OVERLAP = 1;
/** A shortlist follows the words that are most like the query's, until it has read this many of their occurrences. */
const SHORTLIST_WORDS = 1_000;
const SHORTLIST_OCCURRENCES = 600_000;
/** The approximate memory that each takes. */
const BYTES = { feature: 200, word: 800, document: 250, occurrence: 8 };

export interface Document {
  heading: string;
  body: string;
}

/** The TF-IDF weight of each of a query's features, and its weight before IDF. */
export type KeywordQuery = ReadonlyMap<string, { weight: number; tfIdf: number }>;

interface Word {
  /** The id of each feature, and its weight. */
  features: Int32Array;
  weights: Float32Array;
  /** The document of each occurrence, in the first `count` places. */
  documents: Int32Array;
  count: number;
}

/** The words that have a feature, and its weight in each. */
interface WordsWith {
  ids: number[];
  weights: number[];
}

/** A document's words by id. The first `headingWords` are its heading's. */
interface Indexed {
  words: Int32Array;
  headingWords: number;
}

const shortened = (word: string) => (word.length > WORD_CHARS ? word.slice(0, WORD_CHARS) : word);

/**
 * Cosine similarity of TF-IDF vectors, for documents that come and go. Only words have postings, since those of
 * n-grams would take ten times the memory. So a search makes a rough `shortlist`, and gets exact `similarities` for that.
 */
export class KeywordIndex {
  readonly #featureIds = new Map<string, number>();
  /** By feature: the words that have it, and how many documents do. */
  readonly #wordsWith: WordsWith[] = [];
  readonly #frequencies: number[] = [];
  readonly #wordIds = new Map<string, number>();
  readonly #words: Word[] = [];
  readonly #documents: (Indexed | undefined)[] = [];
  /** By document: what the shortlist scales its score by, for its length. 0 once it is removed. */
  readonly #scales: number[] = [];
  readonly #tally = new FeatureTally();
  #logOfSize = 0;
  size = 0;
  bytes = 1;

  /** Weighs a query by how rare its features are in all of these indexes, so that their scores can be compared. */
  static query(text: string, indexes: readonly KeywordIndex[]): KeywordQuery {
    const seen = new Map<string, { greatest: number; count: number }>();
    for (const [key, weight] of wordsOf(text).map(shortened).flatMap(featuresOf)) {
      const { greatest = 0, count = 0 } = seen.get(key) ?? {};
      seen.set(key, { greatest: Math.max(greatest, weight), count: count + 1 });
    }
    const all = indexes.reduce((sum, { size }) => sum + size, 0);
    const query = new Map<string, { weight: number; tfIdf: number }>();
    for (const [key, { greatest, count }] of seen) {
      const having = indexes.reduce(
        (sum, index) => sum + (index.#frequencies[index.#featureIds.get(key) ?? -1] ?? 0),
        0,
      );
      const weight = termWeight(greatest, count);
      if (having > 0) query.set(key, { weight, tfIdf: weight * inverseFrequency(having, Math.log(1 + all)) });
    }
    return query;
  }

  /** Returns the document's id. Ids count up from 0, and are never used again. */
  add({ heading, body }: Document): number {
    const id = this.#documents.length;
    const headingWords = wordsOf(heading);
    const texts = [...headingWords, ...wordsOf(body).filter((word) => !isStopWord(word))];
    const words = new Int32Array(texts.map((text) => this.#addOccurrence(shortened(text), id)));
    const document = { words, headingWords: headingWords.length };
    this.#documents.push(document);
    this.#scales.push(1 / Math.sqrt(words.length || 1));
    this.#count(document, 1);
    this.bytes += BYTES.document + words.length * BYTES.occurrence;
    return id;
  }

  /** Its postings stay, and are skipped. */
  remove(id: number): void {
    this.#count(this.#documents[id] as Indexed, -1);
    this.#documents[id] = undefined;
    this.#scales[id] = 0;
  }

  /** The `count` documents that are likeliest to score well. */
  shortlist(query: KeywordQuery, count: number, accept?: (id: number) => boolean): number[] {
    const likeness = new Float32Array(this.#words.length);
    for (const { feature, tfIdf } of this.#known(query)) {
      const product = tfIdf * this.#idf(feature);
      const { ids, weights } = this.#wordsWith[feature] as WordsWith;
      for (let at = 0; at < ids.length; at++) {
        const id = ids[at] as number;
        likeness[id] = (likeness[id] as number) + product * (weights[at] as number);
      }
    }
    const scores = new Float32Array(this.#documents.length);
    let read = 0;
    for (const id of highest(likeness, SHORTLIST_WORDS)) {
      const word = this.#words[id] as Word;
      addOccurrences(scores, word, likeness[id] as number);
      read += word.count;
      if (read > SHORTLIST_OCCURRENCES) break;
    }
    const scales = this.#scales;
    for (let id = 0; id < scores.length; id++) {
      scores[id] = accept && !accept(id) ? 0 : (scores[id] as number) * (scales[id] as number);
    }
    return highest(scores, count);
  }

  /** Each of these documents' similarity to the query, from 0 to 1. */
  similarities(query: KeywordQuery, ids: readonly number[]): number[] {
    const wanted = this.#known(query);
    const queryLength = Math.hypot(...[...query.values()].map(({ tfIdf }) => tfIdf));
    const tally = this.#tally;
    return ids.map((id) => {
      let [product, overlap, squares] = [0, 0, 0];
      for (const feature of this.#featuresOf(this.#documents[id] as Indexed)) {
        squares += (tally.weightOf(feature) * this.#idf(feature)) ** 2;
      }
      for (const { feature, weight, tfIdf } of wanted) {
        if (!tally.has(feature)) continue;
        product += tally.weightOf(feature) * this.#idf(feature) * tfIdf;
        overlap += weight;
      }
      return overlap < MIN_OVERLAP ? 0 : product / (queryLength * Math.sqrt(squares));
    });
  }

  /** The query's features that this index has, by id. */
  #known(query: KeywordQuery) {
    return [...query].flatMap(([key, weights]) => {
      const feature = this.#featureIds.get(key);
      return feature === undefined ? [] : { feature, ...weights };
    });
  }

  #idf(feature: number): number {
    return inverseFrequency(this.#frequencies[feature] as number, this.#logOfSize);
  }

  #count(document: Indexed, change: number): void {
    const frequencies = this.#frequencies;
    this.size += change;
    this.#logOfSize = Math.log(1 + this.size);
    for (const feature of this.#featuresOf(document)) frequencies[feature] = (frequencies[feature] as number) + change;
  }

  /** A document's features, each once. Their weights are in the tally until the next call. */
  #featuresOf({ words, headingWords }: Indexed): Int32Array {
    const tally = this.#tally;
    tally.reset(this.#frequencies.length);
    for (let position = 0; position < words.length; position++) {
      const { features, weights } = this.#words[words[position] as number] as Word;
      tally.add(features, weights, position < headingWords ? HEADING_WEIGHT : 1);
    }
    return tally.features;
  }

  /** Returns the word's id. */
  #addOccurrence(text: string, document: number): number {
    // A copy, or the key would keep its whole document in memory.
    const id = this.#wordIds.get(text) ?? this.#addWord(structuredClone(text));
    const word = this.#words[id] as Word;
    if (word.count === word.documents.length) {
      const larger = new Int32Array(word.count * 2);
      larger.set(word.documents);
      word.documents = larger;
    }
    word.documents[word.count++] = document;
    return id;
  }

  #addWord(text: string): number {
    const id = this.#words.length;
    const weighted = featuresOf(text);
    const features = Int32Array.from(weighted, ([key]) => this.#featureIds.get(key) ?? this.#addFeature(key));
    const weights = Float32Array.from(weighted, ([, weight]) => weight);
    for (const feature of new Set(features)) {
      const having = this.#wordsWith[feature] as WordsWith;
      having.ids.push(id);
      having.weights.push(weights[features.indexOf(feature)] as number);
    }
    this.#words.push({ features, weights, documents: new Int32Array(2), count: 0 });
    this.#wordIds.set(text, id);
    this.bytes += BYTES.word;
    return id;
  }

  #addFeature(key: string): number {
    const id = this.#featureIds.size;
    this.#featureIds.set(key, id);
    this.#wordsWith.push({ ids: [], weights: [] });
    this.#frequencies.push(0);
    this.bytes += BYTES.feature;
    return id;
  }
}

/** Each repeat of a word in a document adds less than the one before. */
function addOccurrences(scores: Float32Array, { documents, count }: Word, likeness: number): void {
  let repeat = 0;
  for (let at = 0; at < count; at++) {
    const id = documents[at] as number;
    repeat = at > 0 && id === documents[at - 1] ? repeat + 1 : 1;
    scores[id] = (scores[id] as number) + likeness / repeat;
  }
}
