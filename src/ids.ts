import { randomUUID } from 'node:crypto';

/** A globally unique id of letters and digits. It starts with the time, so new rows land together in an index. */
export function newId(prefix: string): string {
  const random = randomUUID();
  return `${prefix}_${Date.now().toString(36).padStart(9, '0')}${random.slice(0, 8)}${random.slice(24)}`;
}
