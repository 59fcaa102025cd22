/** Rows whose counts are added up in memory, to be written together. */
export class Sums<Row extends Record<Count, number>, Count extends keyof Row> {
  readonly #counts: readonly Count[];
  #rows = new Map<string, Row>();
  #beingWritten?: Map<string, Row>;

  constructor(counts: readonly Count[]) {
    this.#counts = counts;
  }

  /** What is not known to be stored yet. */
  pending(key: string, count: Count): number {
    return (this.#rows.get(key)?.[count] ?? 0) + (this.#beingWritten?.get(key)?.[count] ?? 0);
  }

  add(key: string, row: Row): void {
    const sum = this.#rows.get(key);
    if (!sum) this.#rows.set(key, row);
    else for (const count of this.#counts) sum[count] = (sum[count] + row[count]) as Row[Count];
  }

  /** Passes the rows to `write` sorted by key, so that processes cannot deadlock. */
  async drain(write: (rows: Row[]) => Promise<void>): Promise<void> {
    if (this.#rows.size === 0) return;
    const taken = [...this.#rows].sort(([a], [b]) => (a < b ? -1 : 1));
    this.#beingWritten = this.#rows;
    this.#rows = new Map();
    try {
      await write(taken.map(([, row]) => row));
    } catch (error) {
      for (const [key, row] of taken) this.add(key, row);
      throw error;
    } finally {
      this.#beingWritten = undefined;
    }
  }
}
