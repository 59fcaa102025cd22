export function rfc3339(unixMs: number): string;
export function rfc3339(unixMs: number | null): string | null;
export function rfc3339(unixMs: number | null): string | null {
  return unixMs === null ? null : new Date(unixMs).toISOString();
}

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Rounds a time down to a multiple of `spanMs`. With `DAY_MS`, that is midnight UTC. */
export function startOf(spanMs: number, unixMs: number = Date.now()): number {
  return unixMs - (unixMs % spanMs);
}

let latest = 0;
let lostMs = 0;

/** Like `Date.now`, but it goes on from where it was when the clock is set back. For deadlines that are not stored. */
export function steadyNow(): number {
  const now = Date.now();
  lostMs = Math.max(lostMs, latest - now);
  latest = now + lostMs;
  return latest;
}

/** Midnight UTC on the first of this month. */
export function startOfMonth(): number {
  return new Date(startOf(DAY_MS)).setUTCDate(1);
}
