import { z } from 'zod';
import { type PageQuery, readPage } from '../../infra/store/paging.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import { notFound } from '../../util/errors.ts';
import { ifUnchangedSchema, requireUnchanged } from '../../util/unchanged.ts';
import { lineSchema } from '../../util/validation.ts';

export const instructionsSchema = z.string().trim().max(100_000);

export const tenantChangesSchema = z.strictObject({
  name: lineSchema(120).nullish().describe('What apps and the consent screen call it. The default is its id.'),
  instructions: instructionsSchema.nullish().describe("The model reads them after the operator's. Null removes them."),
  suspended: z.boolean().optional().describe('Refuses every request and tool call of this tenant.'),
  writes_paused: z.boolean().optional().describe('Refuses every tool call of this tenant that is not read-only.'),
  if_unchanged: ifUnchangedSchema,
});

export const tenantSchema = z.object({
  id: z.string(),
  name: z.string().optional(),
  instructions: z.string().nullable(),
  suspended: z.boolean(),
  writes_paused: z.boolean(),
});

export type Tenant = z.output<typeof tenantSchema>;

const DEFAULTS = { name: null, instructions: null, suspended: 0, writes_paused: 0 };

export function toTenant({ id, name, instructions, suspended, writes_paused }: Tables['tenants']): Tenant {
  return {
    id,
    name: name ?? undefined,
    instructions: JSON.parse(instructions ?? 'null'),
    suspended: Boolean(suspended),
    writes_paused: Boolean(writes_paused),
  };
}

/** A tenant needs no registration: one that was never changed has the defaults. */
export async function readTenant(store: Store, id: string): Promise<Tenant> {
  const row = await store.db.selectFrom('tenants').selectAll().where('id', '=', id).executeTakeFirst();
  return toTenant(row ?? { id, ...DEFAULTS });
}

export async function requireTenant(db: Db, id: string): Promise<void> {
  await db
    .selectFrom('tenants')
    .select('id')
    .where('id', '=', id)
    .executeTakeFirstOrThrow(() => notFound('tenant'));
}

/** Makes a tenant appear in the list, from its first use on. */
export async function ensureTenant(db: Db, id: string): Promise<void> {
  await db
    .insertInto('tenants')
    .values({ id, ...DEFAULTS })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

export function listTenants(store: Store, page: PageQuery): Promise<Page<Tenant>> {
  return readPage(store.db.selectFrom('tenants').selectAll(), 'id', page, toTenant, 'asc');
}

export function updateTenant(
  store: Store,
  id: string,
  { if_unchanged, ...wanted }: z.output<typeof tenantChangesSchema>,
): Promise<Tenant> {
  const { name, instructions, suspended, writes_paused } = wanted;
  const changes = {
    id,
    ...(name !== undefined && { name }),
    ...(instructions !== undefined && { instructions: instructions ? JSON.stringify(instructions) : null }),
    ...(suspended !== undefined && { suspended: Number(suspended) }),
    ...(writes_paused !== undefined && { writes_paused: Number(writes_paused) }),
  };
  return durably(store, async (db) => {
    const write = (values: typeof changes) =>
      db
        .insertInto('tenants')
        .values({ ...DEFAULTS, ...values })
        .onConflict((conflict) => conflict.column('id').doUpdateSet(values))
        .returningAll()
        .executeTakeFirstOrThrow();
    // Writing first locks the row, so that nothing changes between the check and the update.
    if (if_unchanged) requireUnchanged(toTenant(await write({ id })), if_unchanged, wanted);
    return toTenant(await write(changes));
  });
}
