import { z } from 'zod';
import { durably, type Store } from '../../infra/store/store.ts';

export const deploymentSchema = z.strictObject({
  writes_paused: z.boolean().describe('Refuses every tool call, in every tenant, that is not read-only.'),
});

export type Deployment = z.output<typeof deploymentSchema>;

export async function readDeployment(store: Store): Promise<Deployment> {
  const row = await store.db.selectFrom('deployment').select('writes_paused').executeTakeFirstOrThrow();
  return { writes_paused: Boolean(row.writes_paused) };
}

export async function updateDeployment(store: Store, { writes_paused }: Deployment): Promise<Deployment> {
  await durably(store, (db) =>
    db
      .updateTable('deployment')
      .set({ writes_paused: Number(writes_paused) })
      .execute(),
  );
  return { writes_paused };
}
