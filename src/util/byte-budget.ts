/** A claim of up to this size never waits, so ordinary work is not held up by large work. */
const SMALL_BYTES = 64 * 1024;

/** One job's part of a budget. */
export interface Claim {
  /** Sets how many bytes the job holds. If a promise is returned, the job must wait for it before it takes them. */
  hold(bytes: number): Promise<void> | undefined;
  /** Ends the claim. A job that waits, or that asks again, is never resumed. */
  release(): void;
}

/**
 * Bounds the bytes that jobs hold in memory together. Once the budget is spent, only each owner's oldest job goes on.
 * So every job gets its turn, and an owner whose jobs have stalled holds up nobody else.
 */
export class ByteBudget {
  #free: number;
  /** Each owner's large claims, oldest first. */
  readonly #byOwner = new Map<string, Set<Claim>>();
  /** For each claim that waits, a function that resumes it if it may go on. */
  readonly #waiting = new Map<Claim, () => void>();

  constructor(bytes: number) {
    this.#free = bytes;
  }

  claim(owner: string): Claim {
    let held = 0;
    let released = false;
    const take = (bytes: number): boolean => {
      const [oldest] = this.#byOwner.get(owner) ?? [];
      if (bytes > held && bytes - held > this.#free && oldest !== claim) return false;
      this.#free -= bytes - held;
      held = bytes;
      this.#waiting.delete(claim);
      return true;
    };
    const leave = (): undefined => {
      const claims = this.#byOwner.get(owner);
      if (!claims?.delete(claim)) return;
      if (claims.size === 0) this.#byOwner.delete(owner);
      take(0);
      this.#resumeWaiting();
    };
    const claim: Claim = {
      hold: (bytes) => {
        if (released) return new Promise(() => {});
        if (bytes <= SMALL_BYTES) return leave();
        this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set<Claim>()).add(claim));
        const shrinks = bytes < held;
        if (!take(bytes)) return new Promise((resume) => this.#waiting.set(claim, () => take(bytes) && resume()));
        if (shrinks) this.#resumeWaiting();
        return undefined;
      },
      release: () => {
        released = true;
        leave();
      },
    };
    return claim;
  }

  #resumeWaiting(): void {
    for (const tryToResume of this.#waiting.values()) tryToResume();
  }
}
