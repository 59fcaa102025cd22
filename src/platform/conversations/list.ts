// Lists chats by any mix of filters, newest first. A chat's key starts with the time at which it began.
//
// Each filter has an index that gives its chats in the order of their keys. The list is read in batches, and each batch
// follows the filter with the fewest chats at that point, so that neither database's planner has to guess.
import { setImmediate as otherWork } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import { z } from 'zod';
import { auditQuerySchema } from '../../agent/chats/audit-list.ts';
import { markAbandonedChats } from '../../agent/chats/histories.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { Page } from '../../protocol/page.ts';
import { tenantIdSchema } from '../../protocol/visitor.ts';
import { earliestId } from '../../util/ids.ts';
import { rfc3339 } from '../../util/time.ts';
import { identifier } from '../../util/validation.ts';
import type { ConversationSummary } from './views.ts';

const FIRST_BATCH = 250;
/** Turns wait for no more than this many rows. */
const LARGEST_BATCH = 4_000;

export const conversationQuerySchema = auditQuerySchema
  .pick({ limit: true, cursor: true, visitor_id: true, since: true, until: true })
  .extend({
    rating: z.enum(['up', 'down']).optional().describe('It has an answer with this rating.'),
    failed: z.stringbool({ truthy: ['true'], falsy: ['false'] }).optional(),
    tool: identifier(256).optional().describe('It has a call to the tool of this name.'),
    min_cost_usd: z.coerce.number().min(0).optional(),
  });

export const conversationSearchSchema = conversationQuerySchema.extend({ tenant_id: tenantIdSchema.optional() });

export type ConversationQuery = z.output<typeof conversationQuerySchema>;
type Search = z.output<typeof conversationSearchSchema>;

type SummaryRow = Omit<Tables['chats'], 'memory' | 'preview' | 'version' | 'holder' | 'held_until'> &
  Pick<ConversationSummary, 'rated_up' | 'rated_down'>;

export const toSummary = (row: SummaryRow): ConversationSummary => ({
  id: row.id,
  tenant_id: row.tenant_id,
  visitor_id: row.visitor_id,
  title: row.title,
  channel: row.channel,
  failed: row.failed === 1,
  rated_up: row.rated_up,
  rated_down: row.rated_down,
  tokens_used: row.tokens_used,
  cost_usd: row.cost_usd,
  created_at: rfc3339(row.created_at),
  updated_at: rfc3339(row.updated_at),
});

/** A query with the one column `key`. It may name a chat twice, or one that has been deleted. */
type Keys = RawBuilder<unknown>;

const EVERY_CHAT: Keys = sql`select key from chats`;

/** For an index in another order: its keys, if they are few enough to sort. More are quickly met by another index. */
async function ifFew(db: Db, keys: Keys): Promise<Keys | undefined> {
  const few = sql`${keys} limit ${sql.lit(LARGEST_BATCH)}`;
  const { rows } = await sql<{ count: number }>`select count(*) as count from (${few}) as few`.execute(db);
  return Number(rows[0]?.count) < LARGEST_BATCH ? few : undefined;
}

interface Filter {
  /** Its chats, if an index has them. */
  keys?: Keys;
  /** Whether it keeps the chat at `batch.key`. */
  keeps: RawBuilder<unknown>;
}

/** A scalar subquery, unlike `exists`, is never turned into a scan of all the filter's rows. */
const inOtherTable = (keys: Keys): Filter => ({
  keys,
  keeps: sql`(select 1 from (${keys}) as keys where key = batch.key limit 1) = 1`,
});

/** `coalesce` and `+ 0` keep the databases from choosing a column's index. */
async function filtersOf(db: Db, search: Search): Promise<Filter[]> {
  const { tenant_id, visitor_id, rating, failed, tool, min_cost_usd: minCost } = search;
  const equal = (column: string, value: string): Filter => ({
    keys: sql`select key from chats where ${sql.ref(column)} = ${value}`,
    keeps: sql`coalesce(${sql.ref(column)}, '') = ${value}`,
  });
  const ofTenant = tenant_id ? sql`and tenant_id = ${tenant_id}` : sql``;
  const costly = sql`select key from chats where cost_usd >= ${minCost} and cost_usd > 0`;
  return [
    tenant_id && equal('tenant_id', tenant_id),
    visitor_id && equal('visitor_id', visitor_id),
    rating && inOtherTable(sql`select chat_key as key from ratings where rating = ${rating}`),
    tool && inOtherTable(sql`select chat_key as key from audit where tool = ${tool} ${ofTenant}`),
    failed !== undefined && {
      keys: failed ? sql`select key from chats where failed = 1` : undefined,
      keeps: sql`failed + 0 = ${Number(failed)}`,
    },
    minCost !== undefined && {
      keys: minCost > 0 ? await ifFew(db, costly) : undefined,
      keeps: sql`cost_usd + 0 >= ${minCost}`,
    },
  ].flatMap((filter) => filter || []);
}

const countOf = (rating: string) =>
  sql`(select cast(count(*) as integer) from ratings where chat_key = found.key and rating = ${rating})`;

/** The index whose next `size` keys reach furthest back from `before`, and the key at which they end. */
async function sparsest(db: Db, indexes: Keys[], from: string, before: string, size: number) {
  let best = { keys: EVERY_CHAT, end: before };
  for (const keys of indexes.length > 0 ? indexes : [EVERY_CHAT]) {
    const { rows } = await sql<{ key: string }>`
      select key from (${keys}) as keys where key >= ${from} and key < ${before}
      order by key desc limit 1 offset ${size}`.execute(db);
    if (!rows[0]) return { keys, end: from };
    if (rows[0].key < best.end || best.end === before) best = { keys, end: rows[0].key };
  }
  return best;
}

export async function listConversations(db: Db, search: Search): Promise<Page<ConversationSummary>> {
  const { limit, cursor, since, until } = search;
  await markAbandonedChats(db);
  const filters = await filtersOf(db, search);
  const indexes = filters.flatMap(({ keys }) => keys ?? []);
  const from = earliestId('chat', since ? Date.parse(since) : 0);
  const last = earliestId('chat', Date.parse(until ?? '5000-01-01'));
  let before = cursor && cursor < last ? cursor : last;
  const found: SummaryRow[] = [];
  for (let size = FIRST_BATCH; found.length <= limit && before !== from; size = Math.min(size * 4, LARGEST_BATCH)) {
    if (size > FIRST_BATCH) await otherWork();
    const { keys, end } = await sparsest(db, indexes, from, before, size);
    const others = filters.filter((filter) => filter.keys !== keys).map(({ keeps }) => sql`and ${keeps}`);
    // `cross join` makes SQLite start from the batch.
    const { rows } = await sql<SummaryRow>`
      select found.*, ${countOf('up')} as rated_up, ${countOf('down')} as rated_down from (
        select chats.key, id, tenant_id, visitor_id, title, channel, failed, tokens_used, cost_usd, created_at, updated_at
        from (
          select distinct key from (${keys}) as keys where key >= ${end} and key < ${before}
          order by key desc limit ${size + 1}
        ) as batch cross join chats
        where chats.key = batch.key ${sql.join(others, sql` `)}
        order by batch.key desc limit ${limit + 1 - found.length}
      ) as found order by found.key desc`.execute(db);
    found.push(...rows);
    before = end;
  }
  return {
    data: found.slice(0, limit).map(toSummary),
    next_cursor: found.length > limit ? (found[limit - 1]?.key ?? null) : null,
  };
}
