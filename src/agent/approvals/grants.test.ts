import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from '../../../test/support/turnpike.ts';
import { openSqlite } from '../../infra/store/sqlite.ts';
import { APP_TRAITS } from '../../platform/apps/traits.ts';
import { revokeVisitor } from '../../platform/lifecycle/revocation.ts';
import { HOST_TRAITS } from '../../tools/mcp/sources.ts';
import { giveGrant, listGrants } from './grants.ts';

it('stores no grant that a revocation or an uninstall has overtaken', async () => {
  const store = await openSqlite(temporaryFolder(), pino({ level: 'silent' }));
  onTestFinished(() => store.close());
  const visitor = { tenantId: 'north', id: 'ann', role: 'owner', epoch: 0 };
  async function grantsAfterGiving(source) {
    await giveGrant(store, visitor, { tool: { name: 'refund' }, source });
    return (await listGrants(store, visitor, { limit: 10 })).data.length;
  }
  const host = { id: 'host', traits: HOST_TRAITS };
  expect(await grantsAfterGiving({ id: 'app:uninstalled', clientId: 'gone', traits: APP_TRAITS })).toBe(0);
  expect(await grantsAfterGiving(host)).toBe(1);
  await revokeVisitor(store, visitor);
  expect(await grantsAfterGiving(host)).toBe(0);
});
