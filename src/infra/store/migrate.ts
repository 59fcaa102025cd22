import { type Kysely, sql } from 'kysely';
import { TurnpikeError } from '../../util/errors.ts';
import { addApiTokens } from './migrations/api-tokens.ts';
import { createApps } from './migrations/apps.ts';
import { indexAuditFilters } from './migrations/audit-filters.ts';
import { createChats } from './migrations/chats.ts';
import { createConnectors } from './migrations/connectors.ts';
import { createConsole } from './migrations/console.ts';
import { createContinuity } from './migrations/continuity.ts';
import { createConversations } from './migrations/conversations.ts';
import { prepareErasure } from './migrations/data.ts';
import { createDocuments } from './migrations/documents.ts';
import { countDollars } from './migrations/dollars.ts';
import { createImages } from './migrations/files.ts';
import { createKnowledge } from './migrations/knowledge.ts';
import { addNotes } from './migrations/notes.ts';
import { createOAuth } from './migrations/oauth.ts';
import { indexOpenCalls } from './migrations/open-calls.ts';
import { createOutbox } from './migrations/outbox.ts';
import { createReplicas } from './migrations/replicas.ts';
import { createTasks } from './migrations/tasks.ts';
import { createUsage } from './migrations/usage.ts';
import { createWorkbench } from './migrations/workbench.ts';
import type { Tables } from './tables.ts';

/** Each is a list of statements. Append only: a database's format is the number of these that it has been through. */
const MIGRATIONS = [
  createChats,
  createApps,
  createOutbox,
  createTasks,
  createOAuth,
  createUsage,
  createConsole,
  createImages,
  createReplicas,
  prepareErasure,
  indexOpenCalls,
  createContinuity,
  createDocuments,
  createWorkbench,
  addApiTokens,
  createConversations,
  createKnowledge,
  addNotes,
  createConnectors,
  countDollars,
  indexAuditFilters,
];

/** Run inside one transaction, so that a crash or a second process never meets half a schema. */
export async function migrate(db: Kysely<Tables>, upTo: number = MIGRATIONS.length): Promise<void> {
  await sql`create table if not exists schema_version (version integer primary key)`.execute(db);
  const applied = (await db.selectFrom('schema_version').select('version').execute()).length;
  if (applied > MIGRATIONS.length) {
    throw new TurnpikeError(
      'invalid_setting',
      `The database has format ${applied}, and this Turnpike reads up to ${MIGRATIONS.length}. Run a newer Turnpike.`,
    );
  }
  for (const [index, migration] of MIGRATIONS.slice(0, upTo).entries()) {
    if (index < applied) continue;
    for (const statement of migration) await statement.execute(db);
    await db
      .insertInto('schema_version')
      .values({ version: index + 1 })
      .execute();
  }
}
