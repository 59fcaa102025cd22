import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';
import { TurnpikeError } from '../../util/errors.ts';
import { DAY_MS } from '../../util/time.ts';

export interface Schedule {
  cron: string;
  timezone: string;
}

/** More than a day's worth at the default minimum, so a short gap shows at whatever time of day it lies. */
const SAMPLED_RUNS = 300;
const SAMPLED_SPAN_MS = 400 * DAY_MS;

/** Tasks that fall due together mostly share a schedule, and working in a time zone is slow. */
const known = new LRUCache<string, { after: number; next: number | null }>({ max: 10_000 });

/** Checking an expression takes milliseconds, and a host may make the same task for every tenant. */
const accepted = new LRUCache<string, true>({ max: 10_000 });

/** `5/15` for `5-59/15` is common enough to accept. */
const parse = (cron: string, zone: { timezone: string } | { utcOffset: 0 }) =>
  new Cron(cron, { ...zone, sloppyRanges: true });

/** A time that daylight saving skips falls at the end of the gap, and one that it repeats counts the first time. */
export function nextRun({ cron, timezone }: Schedule, after: number): number | null {
  const key = `${timezone} ${cron}`;
  const last = known.get(key);
  if (last && last.after <= after && after < (last.next ?? Number.POSITIVE_INFINITY)) return last.next;
  const next = parse(cron, { timezone }).nextRun(new Date(after))?.getTime() ?? null;
  known.set(key, { after, next });
  return next;
}

export function nextRuns({ cron, timezone }: Schedule, count: number): number[] {
  return parse(cron, { timezone })
    .nextRuns(count)
    .map((date) => date.getTime());
}

/** Refuses an expression that cannot be read, never falls due, or falls due too often. */
export function checkCron(cron: string, minIntervalMs: number): void {
  const key = `${minIntervalMs} ${cron}`;
  if (accepted.has(key)) return;
  refuseUnusable(cron, minIntervalMs);
  accepted.set(key, true);
}

function refuseUnusable(cron: string, minIntervalMs: number): void {
  const refuse = (why: string) => new TurnpikeError('invalid_request', `cron: ${JSON.stringify(cron)} ${why}`);
  const form = 'Give minute, hour, day of month, month and day of week, such as "0 8 * * mon-fri".';
  // The parser would take this for one point in time.
  if (cron.includes(':')) throw refuse(`is not a cron expression. ${form}`);
  let pattern: Cron;
  try {
    pattern = parse(cron, { utcOffset: 0 });
  } catch (error) {
    throw refuse(`cannot be read (${(error as Error).message.replace(/^\w+: |\.$/g, '')}). ${form}`);
  }

  const first = pattern.nextRun();
  if (!first) throw refuse('names no time in the future.');
  let previous = first;
  for (let runs = 1; runs < SAMPLED_RUNS && +previous - +first < SAMPLED_SPAN_MS; runs++) {
    const next = pattern.nextRun(previous);
    if (!next) return;
    const gapMs = +next - +previous;
    if (gapMs < minIntervalMs) {
      throw refuse(`has runs ${gapMs / 1000} s apart, and the minimum is ${minIntervalMs / 1000} s. Space them out.`);
    }
    previous = next;
  }
}
