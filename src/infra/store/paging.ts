import { type SelectQueryBuilder, sql } from 'kysely';
import { z } from 'zod';
import type { Page } from '../../protocol/page.ts';

export const pageQuerySchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: z
    .string()
    .regex(/^[^\0]{1,300}$/, 'must be the next_cursor of an earlier page')
    .optional(),
});

/** For a visitor's own lists. Most clients read only the first page, so it is large enough for nearly everyone. */
export const longPageQuerySchema = z.object({
  limit: z.coerce.number().int().min(1).max(2000).default(2000),
  cursor: pageQuerySchema.shape.cursor,
});

export type PageQuery = z.output<typeof pageQuerySchema>;

export function pageSchema<Item extends z.ZodType>(item: Item) {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}

/** One page of a query, in the order of a unique text column. Ids start with the time, so `desc` is newest first. */
export async function readPage<Database, Table extends keyof Database, Row, Item>(
  query: SelectQueryBuilder<Database, Table, Row>,
  column: keyof Row & string,
  { limit, cursor }: PageQuery,
  toItem: (row: Row) => Item,
  order: 'asc' | 'desc' = 'desc',
): Promise<Page<Item>> {
  const key = sql.ref(column);
  const rest = cursor === undefined ? query : query.where(key, order === 'desc' ? '<' : '>', cursor);
  const rows = await rest
    .orderBy(key, order)
    .limit(limit + 1)
    .execute();
  return {
    data: rows.slice(0, limit).map(toItem),
    next_cursor: rows.length > limit ? String(rows[limit - 1]?.[column]) : null,
  };
}
