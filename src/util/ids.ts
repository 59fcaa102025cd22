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

/** 256 random bits: too many to guess, so a plain hash is enough to store it by. */
export function newSecret(prefix: string): string {
  return `${prefix}_${randomBytes(32).toString('base64url')}`;
}
