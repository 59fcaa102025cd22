import { useState } from 'preact/hooks';
import type { DeliveryAttempt } from '../../../src/platform/webhooks/deliveries.ts';
import type { AppEnv } from '../../../src/protocol/apps.ts';
import { Button, Callout } from '../../ui/controls.tsx';
import { api } from '../api.ts';
import { useAction } from '../data.ts';
import { humanize } from '../format.ts';
import { Code, Status, Time } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';
import { List } from '../parts/table.tsx';
import type { AppTabProps } from './tab-props.ts';

const ENVS: AppEnv[] = ['development', 'production'];

export function Webhooks({ app, route }: AppTabProps) {
  const [sent, setSent] = useState(0);
  const { run, busy, error } = useAction();
  const send = (env: AppEnv) => run(() => api('POST', `${route}/test-event`, { env }).then(() => setSent(sent + 1)));
  const ready = ENVS.filter((env) => app[env].webhook_url);
  return (
    <Section
      title="Deliveries"
      about="The last 100 attempts, from every tenant. A failed event is tried again, unless it is a test."
      actions={ready.map((env) => (
        <Button key={env} aria-disabled={busy} onClick={() => send(env)}>
          Send a test event to {env}
        </Button>
      ))}
    >
      {error && <Callout tone="danger">{error}</Callout>}
      <List<DeliveryAttempt>
        key={sent}
        route={`${route}/deliveries`}
        empty={ready.length > 0 ? 'Nothing has been sent yet.' : 'Save a webhook URL under Development to get events.'}
        columns={() => [
          ['Topic', ({ topic }) => <Code text={topic} />],
          ['Outcome', ({ failure }) => <Status of={failure ? 'failed' : 'ok'} />],
          ['Why', ({ failure }) => failure && `The webhook URL ${failure}.`, 'wide'],
          ['URL', ({ env }) => humanize(env)],
          ['Time', ({ created_at }) => <Time at={created_at} />],
        ]}
      />
    </Section>
  );
}
