const ADVICE = 'Write "await verify(request)", or use createAppHandler, which cannot be misused this way.';

/** Logs an error if nobody awaits it. `await` calls `then` on a subclass of Promise, though not on a plain one. */
class AwaitTrackingPromise<T> extends Promise<T> {
  static override readonly [Symbol.species] = Promise;
  #awaited = false;

  constructor(work: Promise<T>) {
    super((resolve, reject) => work.then(resolve, reject));
    const check = () => this.#awaited || console.error(`turnpike/app: a verification was not awaited. ${ADVICE}`);
    // This also handles the rejection, so that a bad token cannot end the process.
    const checkSoon = () => setTimeout(check);
    super.then(checkSoon, checkSoon);
  }

  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  override then<A = T, B = never>(
    fulfilled?: ((value: T) => A | PromiseLike<A>) | null,
    rejected?: ((reason: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.#awaited = true;
    return super.then(fulfilled, rejected);
  }
}

/** A promise that throws if one of `fields` is read from it, where an ordinary one would give `undefined`. */
export function mustAwait<T>(work: Promise<T>, fields: readonly string[]): Promise<T> {
  const promise = new AwaitTrackingPromise(work);
  for (const field of fields) {
    Object.defineProperty(promise, field, {
      enumerable: true,
      get() {
        throw new TypeError(`"${field}" was read before the token was verified. ${ADVICE}`);
      },
    });
  }
  return promise;
}
