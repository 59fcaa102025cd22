/** Scales a vector to length 1. */
export function unit(numbers: number[]): Float32Array {
  const vector = new Float32Array(numbers);
  const length = Math.sqrt(vector.reduce((sum, value) => sum + value * value, 0));
  if (!(length > 0 && Number.isFinite(length))) throw new Error('An embedding is empty, zero or not made of numbers.');
  return vector.map((value) => value / length);
}

/** Each vector's dot product with `query`. Works on four vectors at a time, so the query is read a quarter as often. */
export function dotProducts(vectors: readonly Float32Array[], query: Float32Array): number[] {
  const products: number[] = [];
  const inFours = query.length - (query.length % 4);
  for (let first = 0; first < vectors.length; first += 4) {
    const [a = query, b = query, c = query, d = query] = vectors.slice(first, first + 4);
    let sumA = 0;
    let sumB = 0;
    let sumC = 0;
    let sumD = 0;
    for (let at = 0; at < inFours; at += 4) {
      const w = query[at] as number;
      const x = query[at + 1] as number;
      const y = query[at + 2] as number;
      const z = query[at + 3] as number;
      sumA += fourProducts(a, at, w, x, y, z);
      sumB += fourProducts(b, at, w, x, y, z);
      sumC += fourProducts(c, at, w, x, y, z);
      sumD += fourProducts(d, at, w, x, y, z);
    }
    products.push(sumA, sumB, sumC, sumD);
  }
  return vectors.map((vector, id) => {
    let sum = products[id] as number;
    for (let at = inFours; at < query.length; at++) sum += (vector[at] as number) * (query[at] as number);
    return sum;
  });
}

function fourProducts(vector: Float32Array, at: number, w: number, x: number, y: number, z: number): number {
  return (
    (vector[at] as number) * w +
    (vector[at + 1] as number) * x +
    (vector[at + 2] as number) * y +
    (vector[at + 3] as number) * z
  );
}
