/** Waits for `work`, or rejects with the signal's reason as soon as that aborts. The work itself goes on. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(signal.reason);
    if (signal.aborted) giveUp();
    else signal.addEventListener('abort', giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}

/** Gives `work` a signal that aborts with `stopped`, or with `tooSlow` after `timeoutMs`, and waits no longer than that. */
export async function withDeadline<T>(
  { timeoutMs, tooSlow, stopped }: { timeoutMs: number; tooSlow: Error; stopped?: AbortSignal },
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  // Node 20 collects an `AbortSignal.timeout` that only `AbortSignal.any` holds, so this has its own timer.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(tooSlow), timeoutMs);
  const signal = stopped ? AbortSignal.any([stopped, deadline.signal]) : deadline.signal;
  try {
    return await untilAborted(Promise.resolve(work(signal)), signal);
  } finally {
    clearTimeout(timer);
  }
}
