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
