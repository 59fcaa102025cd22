// The statements that add the ledger's sums to their rows.
import { type RawBuilder, sql } from 'kysely';
import { prepared } from '../../infra/store/prepared.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { SPENDING_COLUMNS } from './spending.ts';

/** Stands for the whole tenant where a visitor's id would. */
export const EVERYONE = '';

export const USAGE_COUNTS = ['turns', ...SPENDING_COLUMNS] as const;
export const ACTIVITY_COUNTS = ['count', 'tokens'] as const;

type LedgerTable = 'usage' | 'tenant_totals' | 'problems' | 'spending' | 'activity';
type Updates = Record<string, RawBuilder<unknown>>;

const addedUp = (table: LedgerTable, counts: readonly string[], keepsOld = sql`1`): Updates =>
  Object.fromEntries(
    counts.map((count) => [count, sql`${sql.ref(`${table}.${count}`)} * ${keepsOld} + excluded.${sql.ref(count)}`]),
  );

const latest = (table: LedgerTable, column: string): Updates => {
  const [stored, added] = [sql.ref(`${table}.${column}`), sql.ref(`excluded.${column}`)];
  return { [column]: sql`case when ${stored} > ${added} then ${stored} else ${added} end` };
};

function adder<T extends LedgerTable>(
  table: T,
  key: (keyof Tables[T] & string)[],
  updates: Updates,
  isKnown: (row: Tables[T]) => RawBuilder<unknown> = () => sql`true`,
): (db: Db, row: Tables[T]) => Promise<unknown> {
  return prepared((db, row: Tables[LedgerTable]) =>
    db
      .insertInto(table as LedgerTable)
      .columns(Object.keys(row) as never[])
      .expression(sql`select ${sql.join(Object.values(row))} where ${isKnown(row as Tables[T])}`)
      .onConflict((conflict) => conflict.columns(key as never[]).doUpdateSet(updates)),
  );
}

/** A tenant or visitor with no row and no chat was erased after their turn, so nothing is stored for them. */
const isKnownTenant = ({ tenant_id }: { tenant_id: string }) =>
  sql`exists (select 1 from tenants where id = ${tenant_id})
    or exists (select 1 from chats where tenant_id = ${tenant_id})`;

const isKnownVisitor = ({ tenant_id, visitor_id }: Tables['usage']) =>
  sql`exists (select 1 from visitors where tenant_id = ${tenant_id} and id = ${visitor_id})
    or exists (select 1 from chats where tenant_id = ${tenant_id} and visitor_id = ${visitor_id})`;

const usageAdder = (isKnown: typeof isKnownVisitor) =>
  adder('usage', ['tenant_id', 'visitor_id', 'day', 'model'], addedUp('usage', USAGE_COUNTS), isKnown);
const [addTenantUsage, addVisitorUsage] = [usageAdder(isKnownTenant), usageAdder(isKnownVisitor)];

export const addUsage = (db: Db, row: Tables['usage']): Promise<unknown> =>
  (row.visitor_id === EVERYONE ? addTenantUsage : addVisitorUsage)(db, row);

/** The sums start again with a new month. */
export const addTenantTotals = adder(
  'tenant_totals',
  ['tenant_id'],
  {
    ...addedUp('tenant_totals', USAGE_COUNTS, sql`case when tenant_totals.month < excluded.month then 0 else 1 end`),
    ...latest('tenant_totals', 'month'),
    ...latest('tenant_totals', 'last_active_at'),
  },
  isKnownTenant,
);

export const addProblems = adder(
  'problems',
  ['tenant_id', 'at', 'code'],
  { ...addedUp('problems', ['count']), ...latest('problems', 'last_at') },
  isKnownTenant,
);

export const addSpending = adder('spending', ['at', 'model'], addedUp('spending', SPENDING_COLUMNS));

export const addActivity = adder(
  'activity',
  ['kind', 'at', 'name', 'outcome', 'band'],
  addedUp('activity', ACTIVITY_COUNTS),
);
