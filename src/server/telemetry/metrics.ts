import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client';
import type { Runtime } from '../runtime.ts';

const SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180];

/** Every label's values come from the code or the settings, so no tenant, app or visitor can add a series. */
export function createMetrics({ meter, turns, store }: Runtime) {
  const registry = new Registry();
  const named = (name: string, help: string) => ({ name: `turnpike_${name}`, help, registers: [registry] });
  const durations = (name: string, help: string, ...labelNames: string[]) =>
    new Histogram({ ...named(`${name}_duration_seconds`, help), labelNames, buckets: SECONDS });
  collectDefaultMetrics({ register: registry });

  const requests = durations('http_request', 'HTTP requests, streams to their end.', 'method', 'route', 'status');
  const byKind = {
    turn: durations('turn', 'Turns.', 'channel', 'outcome'),
    model: durations('model_request', 'Requests to models, retries included.', 'model', 'outcome'),
    source: durations('source_request', 'Tool calls, and lists that failed.', 'source', 'outcome'),
  };
  meter.on('measured', ({ kind, name, outcome, ms }) => {
    if (kind === 'unmarked' || kind === 'chat') return;
    byKind[kind].labels(name.startsWith('app:') ? 'app' : name, outcome).observe(ms / 1000);
  });

  const tokens = new Counter({ ...named('tokens_total', 'Tokens; cached is part of input.'), labelNames: ['type'] });
  const cost = new Counter({ ...named('cost_usd_total', 'Dollars, where the price is known.'), labelNames: ['model'] });
  meter.on('spent', (_visitor, { promptTokens, completionTokens, cachedTokens, model, costUsd }) => {
    if (costUsd !== null) cost.labels(model).inc(costUsd);
    tokens.labels('input').inc(promptTokens);
    tokens.labels('output').inc(completionTokens);
    tokens.labels('cached').inc(cachedTokens);
  });

  const refusals = new Counter({ ...named('refusals_total', 'Requests and calls refused.'), labelNames: ['reason'] });
  meter.on('refused', (reason) => refusals.labels(reason).inc());

  function gauge(name: string, help: string, read: () => number | Promise<number>): void {
    const metric: Gauge = new Gauge({ ...named(name, help), collect: async () => metric.set(await read()) });
  }
  // A count is NaN while the database is down, so that the other metrics can still be scraped.
  const waiting = (table: 'task_runs' | 'outbox', column: 'place' | 'next_attempt_at') => () =>
    store.db
      .selectFrom(table)
      .select(({ fn }) => fn.countAll().as('count'))
      .where(column, 'is not', null)
      .executeTakeFirstOrThrow()
      .then(
        ({ count }) => Number(count),
        () => Number.NaN,
      );
  gauge('turns_running', 'Turns under way in this process.', () => turns.running.size);
  gauge('runs_queued', 'Scheduled runs that wait for a slot, in all processes.', waiting('task_runs', 'place'));
  gauge('webhooks_pending', 'Webhooks still to deliver, in all processes.', waiting('outbox', 'next_attempt_at'));

  return {
    registry,
    /** `route` is a pattern, and absent if none matched. */
    requestEnded: (method: string, route: string | undefined, status: number, ms: number) =>
      requests.labels(route ? method : 'other', route ?? 'other', String(status)).observe(ms / 1000),
  };
}
