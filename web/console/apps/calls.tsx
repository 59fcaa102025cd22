import type { Finding } from '../../../src/platform/apps/findings.ts';
import type { AppCall } from '../../../src/platform/console/audit.ts';
import { Exact } from '../../ui/exact.tsx';
import { count, duration, words } from '../format.ts';
import { Code, Facts, Status, Time } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';
import type { OpenApp } from './open-app.ts';

function Summary({ calls }: { calls: AppCall[] }) {
  const times = calls.flatMap(({ duration_ms }) => duration_ms ?? []).sort((a, b) => a - b);
  const failed = calls.filter(({ outcome }) => outcome === 'failed' || outcome === 'unknown');
  return (
    <Facts
      look="figures"
      of={{
        'Calls on this page': count(calls.length),
        'Failed or lost': count(failed.length),
        Median: duration(times[Math.floor((times.length - 1) / 2)]),
        Slowest: duration(times.at(-1)),
      }}
    />
  );
}

export function Calls({ route }: OpenApp) {
  return (
    <>
      <Section title="Recent calls" about="From every tenant, without who asked, the arguments or the results.">
        <List<AppCall>
          route={`${route}/calls?limit=25`}
          empty="No calls yet. Make one in the playground."
          above={(calls) => <Summary calls={calls} />}
          columns={() => [
            ['Tool', (call) => <Code text={call.tool} />, 'wide'],
            ['Outcome', (call) => <Status of={call.outcome} />],
            ['From', (call) => (call.test ? 'Test tenant' : 'A customer')],
            ['Channel', (call) => words(call.channel)],
            ['Time', (call) => <Time at={call.created_at} />],
            ['Latency', (call) => duration(call.duration_ms), 'number'],
          ]}
        />
      </Section>
      <Section title="Findings" about="What went wrong or was changed in real turns, and what to do about it.">
        <List<Finding>
          route={`${route}/findings`}
          empty="Nothing has been dropped or changed."
          columns={() => [
            ['Tool', ({ tool }) => (tool ? <Code text={tool} /> : 'The whole list')],
            ['Result', ({ action }) => <Status of={action} />],
            ['Why', ({ message }) => <Exact text={message} />, 'wide'],
            ['URL', ({ env }) => words(env)],
            ['Last seen', ({ last_seen_at }) => <Time at={last_seen_at} />],
          ]}
        />
      </Section>
    </>
  );
}
