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

export function Moment({ label, name, query }: { label: string; name: 'since' | 'until'; query: Fields }) {
  return (
    <div class="moment">
      <Field label={label} name={name} type="date" value={query[name]} />
      <Field label={`${label} time`} name={`${name}_time`} type="time" value={query[`${name}_time`]} />
    </div>
  );
}
