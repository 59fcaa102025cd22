import { sql } from 'kysely';
import { z } from 'zod';
import type { Db } from '../../infra/store/store.ts';
import { groupBy } from '../../util/group.ts';
import { DAY_MS, HOUR_MS, rfc3339, startOf } from '../../util/time.ts';
import { spendingSums, spentIn, spentSchema } from './spending.ts';

export const SPAN_MS = 5 * 60_000;
export const KEPT_MS = { turn: 32 * DAY_MS, chat: 32 * DAY_MS, model: DAY_MS, source: DAY_MS, unmarked: 7 * DAY_MS };

const PERIODS = {
  hour: { stepMs: SPAN_MS, steps: 12 },
  day: { stepMs: HOUR_MS, steps: 24 },
  week: { stepMs: 6 * HOUR_MS, steps: 28 },
  month: { stepMs: DAY_MS, steps: 30 },
};

export const bandOf = (ms: number): number => Math.round(2 * Math.log2(Math.max(ms, 1)));

export const periodSchema = z.enum(['hour', 'day', 'week', 'month']);

const figuresSchema = z.object({
  count: z.int(),
  errors: z.int(),
  errors_by_code: z.record(z.string(), z.int()),
  tokens: z.int(),
  p50_ms: z.int().nullable().describe('Of those that succeeded, to within a fifth.'),
  p95_ms: z.int().nullable(),
});

export const activitySchema = z.object({
  data: z.array(figuresSchema.extend({ at: z.iso.datetime(), cost_usd: spentSchema.shape.cost_usd })),
});

export const healthSchema = z.object({
  models: z.array(figuresSchema.extend({ id: z.string() })),
  sources: z.array(figuresSchema.extend({ id: z.string(), name: z.string() })),
});

export type Activity = z.output<typeof activitySchema>;
export type Health = z.output<typeof healthSchema>;
export type Period = z.output<typeof periodSchema>;

type Band = { outcome: string; band: number; count: number; tokens: number };

/** `bands` are in rising order. */
function figuresOf(bands: readonly Band[] = []): z.output<typeof figuresSchema> {
  const sum = (of: readonly Band[], field: 'count' | 'tokens') => of.reduce((total, band) => total + band[field], 0);
  const succeeded = bands.filter(({ outcome }) => outcome === 'ok');
  const errors_by_code: Record<string, number> = {};
  for (const { outcome, count } of bands) {
    if (outcome !== 'ok') errors_by_code[outcome] = (errors_by_code[outcome] ?? 0) + count;
  }
  function percentile(share: number): number | null {
    let left = share * sum(succeeded, 'count');
    for (const { band, count } of succeeded) {
      left -= count;
      if (left <= 0) return Math.round(2 ** (band / 2));
    }
    return null;
  }
  const count = sum(bands, 'count');
  return {
    count,
    errors: count - sum(succeeded, 'count'),
    errors_by_code,
    tokens: sum(bands, 'tokens'),
    p50_ms: percentile(0.5),
    p95_ms: percentile(0.95),
  };
}

async function readBands(
  db: Db,
  kind: keyof typeof KEPT_MS,
  since: number,
  group: string,
): Promise<Map<string, Band[]>> {
  const rows = await db
    .selectFrom('activity')
    .select([sql.raw(group).as('key'), 'outcome', 'band'])
    .select(({ fn }) => [fn.sum<number>('count').as('count'), fn.sum<number>('tokens').as('tokens')])
    .where('kind', '=', kind)
    .where('at', '>=', since)
    .groupBy(['key', 'outcome', 'band'])
    .orderBy('band')
    .execute();
  return groupBy(rows, ({ key }) => String(key));
}

/** When the period's first step began. */
export function startOfPeriod(period: Period): number {
  const { stepMs, steps } = PERIODS[period];
  return startOf(stepMs) - (steps - 1) * stepMs;
}

/** Turns over time, oldest first, with a point for every step. */
export async function readActivity(db: Db, period: Period): Promise<Activity> {
  const { stepMs, steps } = PERIODS[period];
  const [first, step] = [startOfPeriod(period), `at - at % ${stepMs}`];
  const groups = await readBands(db, 'turn', first, step);
  const spending = await db
    .selectFrom('spending')
    .select([sql.raw<number>(step).as('key'), ...spendingSums])
    .where('at', '>=', first)
    .groupBy('key')
    .execute();
  const costOf = (at: number) => spentIn(spending.filter(({ key }) => key === at)).cost_usd;
  const times = Array.from({ length: steps }, (_, step) => first + step * stepMs);
  return { data: times.map((at) => ({ at: rfc3339(at), ...figuresOf(groups.get(String(at))), cost_usd: costOf(at) })) };
}

/** The last hour of every model, and of each source that was used in it. Failing sources come first. */
export async function readHealth(db: Db, modelIds: readonly string[], hostName: string): Promise<Health> {
  const since = startOf(SPAN_MS) - HOUR_MS;
  const models = await readBands(db, 'model', since, 'name');
  const used = await readBands(db, 'source', since, 'name');
  const apps = await db.selectFrom('apps').select(['client_id', 'name']).execute();
  const names = new Map([
    ['host', hostName],
    ...apps.map(({ client_id, name }) => [`app:${client_id}`, name] as const),
  ]);
  const sources = [...used].map(([id, bands]) => ({ id, name: names.get(id) ?? id, ...figuresOf(bands) }));
  return {
    models: modelIds.map((id) => ({ id, ...figuresOf(models.get(id)) })),
    sources: sources.sort((a, b) => b.errors - a.errors || b.count - a.count),
  };
}
