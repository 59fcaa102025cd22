/** A step is some tens of nanoseconds. */
const BASE_STEPS = 2_000_000;
const STEPS_PER_INPUT_CHAR = 8;

/** The work that one check of arguments may do. Counting it, and not time, gives the same answer on any machine. */
export class Budget {
  #steps: number;

  constructor(inputChars: number) {
    this.#steps = BASE_STEPS + STEPS_PER_INPUT_CHAR * inputChars;
  }

  /** Throws once nothing is left, which ends the check from however deep. */
  spend(steps: number): void {
    this.#steps -= steps;
    if (this.#steps < 0) throw new RangeError('The check ran out of steps.');
  }
}
