import { randomBytes, randomUUID } from 'node:crypto';

/** A globally unique id of letters and digits. It starts with the time, so new rows land together in an index. */
export function newId(prefix: string): string {
  const random = randomUUID();
  return `${earliestId(prefix, Date.now())}${random.slice(0, 8)}${random.slice(24)}`;
}

/** Sorts before every id that is made at this time or later, and after all the others. */
export function earliestId(prefix: string, unixMs: number): string {
  return `${prefix}_${Math.max(0, unixMs).toString(36).padStart(9, '0')}`;
}

/** A secret of 256 random bits. That is too many to guess, so it can be stored as a plain hash. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}
