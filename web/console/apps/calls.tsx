import type { Finding } from '../../../src/platform/apps/findings.ts';
import type { AppCall } from '../../../src/platform/console/audit.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { count, duration, humanize } from '../format.ts';
import { Code, DefinitionList, Status, Time } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';
import type { AppTabProps } from './tab-props.ts';

function Summary({ calls }: { calls: AppCall[] }) {
  const times = calls.flatMap(({ duration_ms }) => duration_ms ?? []).sort((a, b) => a - b);
  const failed = calls.filter(({ outcome }) => outcome === 'failed' || outcome === 'unknown');
  return (
    <DefinitionList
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

export function Calls({ route }: AppTabProps) {
  return (
    <>
      <Section title="Recent calls" about="From every tenant, without who asked, the arguments or the results.">
        <List<AppCall>
          route={`${route}/calls?limit=25`}
          empty="No calls yet. Make one in the playground."
          above={(calls) => <Summary calls={calls} />}
          columns={() => [
            ['Tool', (call) => <Code text={call.tool} />],
            ['Outcome', (call) => <Status of={call.outcome} />],
            ['Why', (call) => call.reason, 'wide'],
            ['From', (call) => (call.test ? 'Test tenant' : 'A customer')],
            ['Channel', (call) => humanize(call.channel)],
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
            ['Tool', ({ tool }) => (tool ? <Code text={tool} /> : 'Every tool')],
            ['Result', ({ action }) => <Status of={action} />],
            ['Why', ({ message }) => <Verbatim text={message} />, 'wide'],
            ['URL', ({ env }) => humanize(env)],
            ['Last seen', ({ last_seen_at }) => <Time at={last_seen_at} />],
          ]}
        />
      </Section>
    </>
  );
}
