import { z } from 'zod';
import type { Store } from '../store/store.ts';

export const instructionsSchema = z.string().trim().max(100_000);

export const tenantChangesSchema = z.strictObject({
  instructions: instructionsSchema.nullish().describe("Replaces the operator's instructions. Null restores them."),
  suspended: z.boolean().optional().describe('Refuses every request and tool call of this tenant.'),
  writes_paused: z.boolean().optional().describe('Refuses every tool call of this tenant that is not read-only.'),
});

export const tenantSchema = z.object({
  id: z.string(),
  instructions: z.string().nullable(),
  suspended: z.boolean(),
  writes_paused: z.boolean(),
});

type Tenant = z.output<typeof tenantSchema>;

/** A tenant needs no registration: one that was never changed has the defaults. */
export async function readTenant(store: Store, id: string): Promise<Tenant> {
  const row = await store.db.selectFrom('tenants').selectAll().where('id', '=', id).executeTakeFirst();
  return {
    id,
    instructions: JSON.parse(row?.instructions ?? 'null'),
    suspended: Boolean(row?.suspended),
    writes_paused: Boolean(row?.writes_paused),
  };
}

export async function updateTenant(
  store: Store,
  id: string,
  { instructions, suspended, writes_paused }: z.output<typeof tenantChangesSchema>,
): Promise<Tenant> {
  const changes = {
    id,
    ...(instructions !== undefined && { instructions: instructions ? JSON.stringify(instructions) : null }),
    ...(suspended !== undefined && { suspended: Number(suspended) }),
    ...(writes_paused !== undefined && { writes_paused: Number(writes_paused) }),
  };
  await store.transaction(
    (db) =>
      db
        .insertInto('tenants')
        .values({ suspended: 0, writes_paused: 0, ...changes })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(changes))
        .execute(),
    { durable: true },
  );
  return readTenant(store, id);
}
