export function rfc3339(unixMs: number): string {
  return new Date(unixMs).toISOString();
}
