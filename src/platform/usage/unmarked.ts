import { z } from 'zod';
import type { Db } from '../../infra/store/store.ts';
import { KEPT_MS } from './activity.ts';

const MAX_TOOLS = 100;

export const unmarkedToolsSchema = z.object({
  data: z.array(
    z.object({
      source: z.string().describe('As a rule names it.'),
      tool: z.string().describe("The source's own name for it."),
      cards: z.int(),
    }),
  ),
});

export type UnmarkedTools = z.output<typeof unmarkedToolsSchema>;

/** The tools whose unvetted results have lately made calls ask, with the most cards first. */
export async function readUnmarkedTools(db: Db): Promise<UnmarkedTools> {
  const rows = await db
    .selectFrom('activity')
    .select(({ fn }) => ['name', fn.sum('count').as('cards')])
    .where('kind', '=', 'unmarked')
    .where('at', '>=', Date.now() - KEPT_MS.unmarked)
    .groupBy('name')
    .orderBy('cards', 'desc')
    .orderBy('name')
    .limit(MAX_TOOLS)
    .execute();
  return {
    data: rows.map(({ name, cards }) => {
      const [source = '', ...words] = name.split(' ');
      return { source, tool: words.join(' '), cards: Number(cards) };
    }),
  };
}
