import { type Meaning, meaningAmong } from './engine.ts';
import { highest } from './highest.ts';

/** This many vectors are compared exactly. In a larger index, they are chosen by their signs. */
const EXACT = 2_000;
/** The memory that a vector takes beside its numbers. */
const OVERHEAD_BYTES = 200;

/** A byte for each dimension. Rounding moves a cosine by less than a hundredth. */
export function quantize(vector: Float32Array): Int8Array {
  const scale = 127 / vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return Int8Array.from(vector, (value) => Math.round(value * scale));
}

function countBits(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** Finds the nearest of many vectors. It first compares only their signs, 32 dimensions at a time. */
export class VectorIndex {
  readonly dimensions: number;
  readonly #signWords: number;
  readonly #vectors: (Int8Array | undefined)[] = [];
  /** What makes each vector's length 1. */
  readonly #scales: number[] = [];
  /** The mean of the first `EXACT` vectors. Some models' vectors all point much the same way, so signs are taken from here. */
  readonly #centre: Float32Array;
  #signs = new Int32Array(0);
  #added = 0;

  constructor(dimensions: number) {
    this.dimensions = dimensions;
    this.#signWords = Math.ceil(dimensions / 32);
    this.#centre = new Float32Array(dimensions);
  }

  get bytes(): number {
    return this.#added * (this.dimensions + OVERHEAD_BYTES) + this.#signs.byteLength;
  }

  set(id: number, vector: Int8Array): void {
    let squares = 0;
    for (let at = 0; at < vector.length; at++) squares += (vector[at] as number) ** 2;
    const scale = squares ** -0.5;
    this.#vectors[id] = vector;
    this.#scales[id] = scale;
    if (++this.#added > EXACT) {
      this.#storeSigns(id);
      return;
    }
    const centre = this.#centre;
    for (let at = 0; at < centre.length; at++)
      centre[at] = (centre[at] as number) + ((vector[at] as number) * scale) / EXACT;
    if (this.#added === EXACT) for (const known of this.#vectors.keys()) this.#storeSigns(known);
  }

  remove(id: number): void {
    this.#vectors[id] = undefined;
  }

  /** `query` has length 1. */
  meaning(query: Float32Array): Meaning {
    const cosineOf = (id: number) => {
      const vector = this.#vectors[id] as Int8Array;
      let product = 0;
      for (let at = 0; at < vector.length; at++) product += (vector[at] as number) * (query[at] as number);
      return product * (this.#scales[id] as number);
    };
    const ids = this.#added > EXACT ? this.#bySigns(query) : this.#vectors.flatMap((vector, id) => (vector ? id : []));
    return meaningAmong(ids, ids.map(cosineOf), cosineOf);
  }

  #bySigns(query: Float32Array): number[] {
    const [wanted, signs, words] = [this.#signsOf(query, 1), this.#signs, this.#signWords];
    const agreements = new Float32Array(this.#vectors.length);
    for (let id = 0; id < agreements.length; id++) {
      if (this.#vectors[id] === undefined) continue;
      let differences = 0;
      for (let at = 0; at < words; at++)
        differences += countBits((signs[id * words + at] as number) ^ (wanted[at] as number));
      agreements[id] = this.dimensions + 1 - differences;
    }
    return highest(agreements, EXACT);
  }

  #storeSigns(id: number): void {
    const vector = this.#vectors[id];
    if (!vector) return;
    const end = (id + 1) * this.#signWords;
    if (end > this.#signs.length) {
      const larger = new Int32Array(end * 2);
      larger.set(this.#signs);
      this.#signs = larger;
    }
    this.#signs.set(this.#signsOf(vector, this.#scales[id] as number), id * this.#signWords);
  }

  #signsOf(vector: ArrayLike<number>, scale: number): Int32Array {
    const signs = new Int32Array(this.#signWords);
    const centre = this.#centre;
    for (let at = 0; at < centre.length; at++) {
      const isAbove = Number((vector[at] as number) * scale > (centre[at] as number));
      signs[at >> 5] = (signs[at >> 5] as number) | (isAbove << (at & 31));
    }
    return signs;
  }
}
