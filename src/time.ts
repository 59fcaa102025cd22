export function rfc3339(unixMs: number): string;
export function rfc3339(unixMs: number | null): string | null;
export function rfc3339(unixMs: number | null): string | null {
  return unixMs === null ? null : new Date(unixMs).toISOString();
}
