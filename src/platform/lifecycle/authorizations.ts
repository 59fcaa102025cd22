import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Subject } from './owners.ts';
import { scan } from './scan.ts';

/** The chains of OAuth tokens that a subject gave to apps, a page at a time. */
export async function* authorizationsOf(
  db: Db,
  { tenantId, id }: Subject,
): AsyncGenerator<Tables['oauth_authorizations'][]> {
  const only = ({ visitor }: Tables['oauth_authorizations']) => id === undefined || JSON.parse(visitor).id === id;
  for await (const installations of scan(db, 'installations', { key: ['client_id'], where: { tenant_id: tenantId } })) {
    for (const { id: installation_id } of installations) {
      yield* scan(db, 'oauth_authorizations', { key: ['id'], where: { installation_id }, only });
    }
  }
}
