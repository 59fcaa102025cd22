import { z } from 'zod';
import { type Db, durably } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Runtime } from '../../server/runtime.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newSecret } from '../../util/ids.ts';
import { sha256 } from '../../util/json.ts';
import { rfc3339 } from '../../util/time.ts';
import { testTenantIdSchema } from '../apps/app.ts';
import { sameSecret } from '../identity/keyring.ts';

export const newLinkSchema = z.strictObject({
  test_tenant_id: testTenantIdSchema
    .optional()
    .describe('A tenant that this developer owns. It becomes the test tenant of the apps that they create.'),
});

export const linkSchema = z.object({ url: z.string().describe('It works once.'), expires_at: z.iso.datetime() });

export type ConsoleLink = z.output<typeof linkSchema>;
export type Session = Tables['console_passes'];
type Holder = Pick<Session, 'developer_id' | 'test_tenant_id'>;

type Dependencies = Pick<Runtime, 'store' | 'settings' | 'hostApiKey' | 'publicUrl'>;

/** The ways into the console: the host key or a developer's link, and the session that either is exchanged for. */
export class ConsoleSessions {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** The secret is in the fragment, which no server or proxy logs. */
  async mintLink(developer_id: string, test_tenant_id: string | null = null): Promise<ConsoleLink> {
    const { store, publicUrl } = this.#deps;
    const { secret, record } = await store.transaction((db) => this.#add(db, 'link', { developer_id, test_tenant_id }));
    return { url: `${publicUrl()}/console#/link/${secret}`, expires_at: rfc3339(record.expires_at) };
  }

  async exchangeHostKey(key: string) {
    const { store, hostApiKey } = this.#deps;
    if (!sameSecret(key, hostApiKey)) throw new TurnpikeError('unauthorized', 'That is not the host key.');
    return store.transaction((db) => this.#add(db, 'session', { developer_id: null, test_tenant_id: null }));
  }

  exchangeLink(secret: string) {
    const spent = () => new TurnpikeError('unauthorized', 'This link has expired or was used. Ask for a new one.');
    return durably(this.#deps.store, async (db) => {
      const link = await db
        .deleteFrom('console_passes')
        .where((where) => where.and({ hash: this.hashOf(secret), kind: 'link' }))
        .where('expires_at', '>', Date.now())
        .returning(['developer_id', 'test_tenant_id'])
        .executeTakeFirstOrThrow(spent);
      return this.#add(db, 'session', link);
    });
  }

  /** The hash includes the host key, so replacing that key ends every session and link. */
  hashOf(secret: string): string {
    return sha256(`${this.#deps.hostApiKey} ${secret}`);
  }

  session(hash: string): Promise<Session> {
    return this.#deps.store.db
      .selectFrom('console_passes')
      .selectAll()
      .where((where) => where.and({ hash, kind: 'session' }))
      .where('expires_at', '>', Date.now())
      .executeTakeFirstOrThrow(() => new TurnpikeError('unauthorized', 'You are not signed in to the console.'));
  }

  /** Ends one session, or all of a developer's sessions and links, or everyone's. */
  async revoke(which: { hash?: string; developer_id?: string }): Promise<void> {
    const remove = (db: Db) => db.deleteFrom('console_passes').where((where) => where.and(which));
    await durably(this.#deps.store, (db) => remove(db).execute());
  }

  async #add(db: Db, kind: Session['kind'], holder: Holder): Promise<{ secret: string; record: Session }> {
    const { linkMs, sessionMs } = this.#deps.settings.limits.console;
    const secret = newSecret(kind);
    const expires_at = Date.now() + (kind === 'link' ? linkMs : sessionMs);
    const record = { hash: this.hashOf(secret), kind, ...holder, expires_at };
    await db.deleteFrom('console_passes').where('expires_at', '<=', Date.now()).execute();
    await db.insertInto('console_passes').values(record).execute();
    return { secret, record };
  }
}
