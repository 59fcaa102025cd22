import { z } from 'zod';

export const pageQuerySchema = z.strictObject({
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: z
    .string()
    .regex(/^[^\0]{1,300}$/, 'must be the next_cursor of an earlier page')
    .optional(),
});

export type PageQuery = z.output<typeof pageQuerySchema>;

export interface Page<T> {
  data: T[];
  next_cursor: string | null;
}

export function pageSchema<Item extends z.ZodType>(item: Item) {
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() });
}

/** Makes a page from a query that asked for one row more than `limit`. */
export function toPage<T extends { id: string }>(items: T[], { limit }: PageQuery): Page<T> {
  const data = items.slice(0, limit);
  return { data, next_cursor: items.length > limit ? (data.at(-1)?.id ?? null) : null };
}
