import { sql } from 'kysely';
import type { Runtime } from '../../server/runtime.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { DAY_MS, startOf } from '../../util/time.ts';
import type { RegisteredApp } from '../apps/app.ts';
import type { Visitor } from '../identity/visitor.ts';
import { appFor, requireNotSuspended } from './developers.ts';
import type { ConsoleSessions, Session } from './sessions.ts';
import { TEST_TENANT, testerOf } from './testing.ts';

const signedText = (hostApiKey: string, sessionHash: string, clientId: string) =>
  `playground ${hostApiKey} ${sessionHash} ${clientId}`;

/** Unlike an embed token, this opens only one app's playground, for as long as the console session lasts. */
export function playgroundToken({ keyring, hostApiKey }: Runtime, sessionHash: string, clientId: string): string {
  return [sessionHash, clientId, keyring.sign(signedText(hostApiKey, sessionHash, clientId))].join('.');
}

export async function enterPlayground(
  runtime: Runtime,
  sessions: ConsoleSessions,
  token: string,
): Promise<{ session: Session; visitor: Visitor }> {
  const [sessionHash = '', clientId = '', ...signature] = token.split('.');
  if (!runtime.keyring.verify(signedText(runtime.hostApiKey, sessionHash, clientId), signature.join('.'))) {
    throw new TurnpikeError('unauthorized', 'The playground token is missing or not valid.');
  }
  const session = await sessions.session(sessionHash);
  return { session, visitor: await playgroundVisitor(runtime, session, await appFor(session, runtime.apps, clientId)) };
}

export async function playgroundVisitor({ visitors }: Runtime, session: Session, app: RegisteredApp): Promise<Visitor> {
  requireNotSuspended(app);
  const tester = testerOf(session, app);
  const { visitor } = await visitors.withoutToken(tester, { tenant_id: tester.tenantId, role: tester.role });
  return { ...visitor, onlyApp: app.client_id };
}

/** The operator pays for the model, so a developer has a daily limit of turns over all their sessions and apps. */
export async function spendTurn({ store, settings }: Runtime, developer_id: string): Promise<void> {
  const limit = settings.limits.console.playgroundTurnsPerDay;
  const day = Math.floor(Date.now() / DAY_MS);
  const next = sql<number>`case when playground_use.day = ${day} then playground_use.turns + 1 else 1 end`;
  const { turns } = await store.db
    .insertInto('playground_use')
    .values({ developer_id, day, turns: 1 })
    .onConflict((conflict) => conflict.column('developer_id').doUpdateSet({ day, turns: next }))
    .returning('turns')
    .executeTakeFirstOrThrow();
  if (turns <= limit) return;
  throw new TurnpikeError('forbidden', `The playground allows ${limit} turns a day. It opens again at midnight UTC.`);
}

/** Deleted apps count too, or deleting one would start the count over. */
export async function tokensLeft({ store, ledger, settings }: Runtime, developerId: string, testerId: string) {
  await ledger.flush();
  const testTenants = store.db.selectFrom('apps').select(TEST_TENANT.as('id')).where('developer_id', '=', developerId);
  const { used } = await store.db
    .selectFrom('usage')
    .select(sql<number | null>`sum(prompt_tokens + completion_tokens)`.as('used'))
    .where('tenant_id', 'in', testTenants)
    .where((where) => where.and({ visitor_id: testerId, day: startOf(DAY_MS) }))
    .executeTakeFirstOrThrow();
  return settings.limits.console.playgroundTokensPerDay - Number(used);
}
