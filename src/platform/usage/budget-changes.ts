import { z } from 'zod';
import { durably, type Store } from '../../infra/store/store.ts';
import { ifUnchangedSchema, requireUnchanged } from '../../util/unchanged.ts';
import { budgetSchema } from './budgets.ts';

export const budgetChangesSchema = z.strictObject({
  tenant_tokens: budgetSchema.shape.tenant_tokens.unwrap().optional(),
  visitor_tokens: budgetSchema.shape.visitor_tokens.unwrap().optional(),
  if_unchanged: ifUnchangedSchema,
});

/** Changes the budgets that are named, and keeps the other. */
export function changeBudget(
  store: Store,
  tenant_id: string,
  { if_unchanged, ...changes }: z.output<typeof budgetChangesSchema>,
): Promise<void> {
  return durably(store, async (db) => {
    const write = (values: typeof changes) =>
      db
        .insertInto('budgets')
        .values({ tenant_id, tenant_tokens: null, visitor_tokens: null })
        .onConflict((conflict) => conflict.column('tenant_id').doUpdateSet({ tenant_id, ...values }))
        .returningAll()
        .executeTakeFirstOrThrow();
    // Writing first makes the row and locks it, so that nothing changes between the check and the update.
    requireUnchanged(await write({}), if_unchanged, changes);
    await write(changes);
  });
}
