/** Limits running jobs, in total and for each owner, so that one slow owner cannot take every slot. */
export class Slots {
  readonly #max: number;
  readonly #maxPerOwner: number;
  readonly #jobs = new Set<Promise<void>>();
  readonly #counts = new Map<string, number>();

  constructor(max: number, maxPerOwner: number) {
    this.#max = max;
    this.#maxPerOwner = maxPerOwner;
  }

  get free(): number {
    return this.#max - this.#jobs.size;
  }

  hasRoomFor(owner: string): boolean {
    return this.free > 0 && (this.#counts.get(owner) ?? 0) < this.#maxPerOwner;
  }

  /** The owners that have reached their limit. */
  get atCapacity(): string[] {
    return [...this.#counts].filter(([, count]) => count >= this.#maxPerOwner).map(([owner]) => owner);
  }

  /** `job` must not reject. `onFreed` is called once its slot is free again. */
  occupy(owner: string, job: Promise<void>, onFreed: () => void): void {
    this.#jobs.add(job);
    this.#counts.set(owner, (this.#counts.get(owner) ?? 0) + 1);
    void job.then(() => {
      this.#jobs.delete(job);
      const left = (this.#counts.get(owner) ?? 1) - 1;
      if (left > 0) this.#counts.set(owner, left);
      else this.#counts.delete(owner);
      onFreed();
    });
  }

  async drained(): Promise<void> {
    await Promise.all(this.#jobs);
  }
}
