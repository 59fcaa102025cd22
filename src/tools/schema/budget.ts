/** A step is some tens of nanoseconds. */
const BASE_STEPS = 2_000_000;
const STEPS_PER_INPUT_CHAR = 8;

/** The work that one validation may do. It counts steps, not time, so every machine gives the same answer. */
export class Budget {
  #steps: number;

  constructor(inputChars: number) {
    this.#steps = BASE_STEPS + STEPS_PER_INPUT_CHAR * inputChars;
  }

  /** Throws once the budget is spent, which aborts the validation at any depth. */
  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw new RangeError('The check ran out of steps.');
  }
}
