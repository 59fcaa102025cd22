import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { TurnpikeError } from '../../util/errors.ts';
import { DAY_MS, rfc3339 } from '../../util/time.ts';

export interface Schedule {
  cron?: string | null;
  run_at?: string | null;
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
export function nextRun({ cron, run_at, timezone }: Schedule, after: number): number | null {
  if (!cron) return run_at && Date.parse(run_at) > after ? Date.parse(run_at) : null;
  const key = `${timezone} ${cron}`;
  const last = known.get(key);
  if (last && last.after <= after && after < (last.next ?? Number.POSITIVE_INFINITY)) return last.next;
  const next = parse(cron, { timezone }).nextRun(new Date(after))?.getTime() ?? null;
  known.set(key, { after, next });
  return next;
}

export function nextRuns(schedule: Schedule, count: number): number[] {
  const times: number[] = [];
  for (let at = nextRun(schedule, Date.now()); at !== null && times.length < count; at = nextRun(schedule, at))
    times.push(at);
  return times;
}

/** Refuses a schedule that cannot be used, and returns it with `run_at` in UTC. */
export function checkSchedule<Given extends Schedule>(schedule: Given, minIntervalMs: number): Given {
  const { cron, run_at, timezone } = schedule;
  if (cron && run_at) throw new TurnpikeError('invalid_request', 'run_at: give either this or cron, and not both.');
  if (run_at) return { ...schedule, run_at: rfc3339(timeOf(run_at, timezone)) };
  if (typeof cron !== 'string') throw new TurnpikeError('invalid_request', 'cron: give this, or run_at to run once.');
  checkCron(cron, minIntervalMs);
  return schedule;
}

function timeOf(written: string, timezone: string): number {
  const refuse = (why: string) => new TurnpikeError('invalid_request', `run_at: ${JSON.stringify(written)} ${why}`);
  const text = written
    .toUpperCase()
    .replace(' ', 'T')
    .replace(/T\d\d:\d\d(?!:)/, '$&:00');
  if (!z.iso.datetime({ offset: true, local: true }).safeParse(text).success) {
    throw refuse('is not a date with a time, such as "2027-03-01T09:00".');
  }
  const time = /(Z|[+-]\d\d:\d\d)$/.test(text) ? Date.parse(text) : Number(new Cron(text, { timezone }).nextRun());
  if (time <= Date.now()) throw refuse('is in the past.');
  return time;
}

/** Refuses an expression that cannot be read, never falls due, or falls due too often. */
function checkCron(cron: string, minIntervalMs: number): void {
  const key = `${minIntervalMs} ${cron}`;
  if (accepted.has(key)) return;
  refuseUnusable(cron, minIntervalMs);
  accepted.set(key, true);
}

function refuseUnusable(cron: string, minIntervalMs: number): void {
  const refuse = (why: string) => new TurnpikeError('invalid_request', `cron: ${JSON.stringify(cron)} ${why}`);
  const form = 'Give minute, hour, day of month, month and day of week, such as "0 8 * * mon-fri".';
  // The parser would take this for one point in time.
  if (cron.includes(':')) throw refuse(`is not a cron expression. ${form} To run once, give run_at.`);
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

/** Such as "At 08:00, Monday through Friday". */
export async function cronInWords(cron: string): Promise<string> {
  const { default: cronstrue } = await import('cronstrue');
  // Verbose adds "every day", which "At 08:00" needs and "Every 5 minutes" does not.
  const verbose = !/^\S+\s+\*/.test(cron);
  try {
    return cronstrue.toString(cron, { use24HourTimeFormat: true, verbose });
  } catch {
    // Croner takes a few forms that cronstrue does not. The card lists the next runs either way.
    return cron;
  }
}
