import { DAY_MS, HOUR_MS } from '../../../src/util/time.ts';
import { Button } from '../../ui/controls.tsx';
import type { Query } from '../api.ts';
import { setQuery } from '../route.ts';
import { Field } from './form.tsx';

type Fields = Record<string, string>;

/** A local date and time, in UTC. With no time, the day's start or its end. An invalid one is left for the server to refuse. */
function instantOf(date: string | undefined, time: string | undefined, edge: '00:00' | '24:00'): string | undefined {
  const local = date ? `${date}T${time || edge}` : time;
  return local && (new Date(local).toJSON() ?? local);
}

/** The span of time in a filter's two `Moment`s, as the API takes it. */
export const spanOf = (fields: Fields) => ({
  since: instantOf(fields.since, fields.since_time, '00:00'),
  until: instantOf(fields.until, fields.until_time, '24:00'),
});

/** A time as the filters hold it: a local date, and a local time to the minute. */
export function momentOf(name: 'since' | 'until', unixMs: number | undefined): Query {
  if (unixMs === undefined) return {};
  const local = new Date(unixMs - new Date(unixMs).getTimezoneOffset() * 60_000).toISOString();
  return { [name]: local.slice(0, 10), [`${name}_time`]: local.slice(11, 16) };
}

const PRESETS = { 'Last hour': HOUR_MS, 'Last 24 hours': DAY_MS, 'Last 7 days': 7 * DAY_MS, 'Any time': undefined };
const ANY_TIME = { since: '', since_time: '', until: '', until_time: '' };

function Presets() {
  return (
    <div class="row presets">
      {Object.entries(PRESETS).map(([label, ms]) => (
        <Button key={label} onClick={() => setQuery({ ...ANY_TIME, ...momentOf('since', ms && Date.now() - ms) })}>
          {label}
        </Button>
      ))}
    </div>
  );
}

function Moment({ label, name, query }: { label: string; name: 'since' | 'until'; query: Fields }) {
  return (
    <div class="moment">
      <Field label={label} name={name} type="date" value={query[name]} />
      <Field label={`${label} time`} name={`${name}_time`} type="time" value={query[`${name}_time`]} />
    </div>
  );
}

/** The fields of a filter for a span of time, and buttons that fill them in. */
export function TimeSpan({ query }: { query: Fields }) {
  return (
    <div class="time-span">
      <Moment label="From" name="since" query={query} />
      <Moment label="Until" name="until" query={query} />
      <Presets />
    </div>
  );
}
