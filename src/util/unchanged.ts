import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { TurnpikeError } from './errors.ts';
import type { JsonObject } from './json.ts';

export const ifUnchangedSchema = z
  .record(z.string().max(64), z.unknown())
  .optional()
  .describe('Changes nothing unless these fields still have these values. Name a nested field as "a.b".');

export type IfUnchanged = z.output<typeof ifUnchangedSchema>;

const valueAt = (record: unknown, field: string): unknown =>
  field.split('.').reduce((value, key) => (Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined), record);

/** Refuses a change that would replace someone else's. A field that already has its new value is no conflict. */
export function requireUnchanged(stored: object, expected: IfUnchanged, changes: object): void {
  const conflicts = Object.entries(expected ?? {}).flatMap(([field, seen]) => {
    const current = valueAt(stored, field) ?? null;
    const fits = [seen, valueAt(changes, field)].some((value) => isDeepStrictEqual(value, current));
    return fits ? [] : [[field, current] as const];
  });
  if (conflicts.length === 0) return;
  const fields = conflicts.map(([field]) => field).join(', ');
  throw new TurnpikeError('edit_conflict', `Nothing was saved, because someone else has changed ${fields}.`, {
    details: { current: Object.fromEntries(conflicts) as JsonObject },
  });
}
