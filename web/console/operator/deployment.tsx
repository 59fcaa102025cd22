import type { SigningKeyView } from '../../../src/platform/apps/signing-keys.ts';
import type { Deployment as Switches } from '../../../src/platform/identity/deployment.ts';
import type { Undelivered } from '../../../src/platform/outbox/undelivered.ts';
import { Callout } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api, path, resume } from '../api.ts';
import { useData } from '../data.ts';
import { count, NONE } from '../format.ts';
import { Confirm } from '../parts/dialog.tsx';
import { Code, Status, TenantLink, Time } from '../parts/facts.tsx';
import { Loaded, Page, Section } from '../parts/page.tsx';
import { type Column, List, Table } from '../parts/table.tsx';
import { PauseWrites } from './tenant.tsx';

const KEY_COLUMNS: Column<SigningKeyView>[] = [
  ['Key ID', ({ kid }) => <Code text={kid} />, 'wide'],
  ['Status', ({ status }) => <Status of={status} />],
  ['Signs from', ({ signs_from }) => <Time at={signs_from} />],
  ['Published until', ({ published_until }) => <Time at={published_until} />],
];

function Keys() {
  const keys = useData<{ data: SigningKeyView[] }>('/keys');
  const rotate = (compromised: boolean) => () => api('POST', '/keys/rotate', { compromised }).then(keys.reload);
  const actions = (
    <>
      <Confirm label="Replace now" look="danger" title="Replace a leaked key?" action={rotate(true)}>
        A new key signs at once, and every other is withdrawn. Calls to apps can fail until they have fetched it.
      </Confirm>
      <Confirm label="Rotate" title="Rotate the signing key?" action={rotate(false)}>
        A new key is published now, and signs once apps have had time to fetch it. No call fails.
      </Confirm>
    </>
  );
  return (
    <Section title="Signing keys" about="They sign every token that an app is sent." actions={actions}>
      <Loaded data={keys}>{({ data }) => <Table rows={data} columns={KEY_COLUMNS} empty="None." />}</Loaded>
    </Section>
  );
}

function Webhooks() {
  const retry = ({ id }: Undelivered, after: () => void) => (
    <Confirm label="Retry" title="Send it again?" action={() => api('POST', path`/webhooks/${id}/retry`)} after={after}>
      Its attempts start over, the first of them now.
    </Confirm>
  );
  return (
    <Section title="Undelivered webhooks" about="To you and to apps. Each is retried for about three days.">
      <List<Undelivered>
        route="/webhooks"
        empty="Every webhook has been delivered."
        columns={(reload) => [
          ['To', ({ recipient }) => <Code text={recipient} />],
          ['Tenant', ({ tenant_id }) => <TenantLink id={tenant_id} />],
          ['Last error', ({ last_error }) => <Verbatim text={last_error ?? NONE} />],
          ['Next attempt', ({ next_attempt_at: at }) => (at ? <Time at={at} /> : <Status of="given_up" />)],
          ['Attempts', ({ attempts }) => count(attempts), 'number'],
          ['Actions', (webhook) => retry(webhook, reload), 'actions'],
        ]}
      />
    </Section>
  );
}

export function Deployment() {
  const switches = useData<Switches>('/deployment');
  const save = (changes: object) => api('PATCH', '/deployment', changes).then(switches.reload);
  return (
    <Page title="Deployment" about="What holds for every tenant at once.">
      <Loaded data={switches}>
        {({ writes_paused }) => (
          <Section
            title="Writes"
            about="In an emergency, refuse every tool call that is not read-only."
            actions={<PauseWrites paused={writes_paused} save={save} whose="every tenant" />}
          >
            {writes_paused && <Callout tone="warning">Writes are paused for every tenant.</Callout>}
          </Section>
        )}
      </Loaded>
      <Keys />
      <Webhooks />
      <Section
        title="Console sessions"
        about="End every session and unused link, yours included."
        actions={
          <Confirm
            label="Sign everyone out"
            title="Sign everyone out?"
            look="danger"
            after={resume}
            action={() => api('DELETE', '/console-sessions')}
          >
            Operators need the host key again, and developers a new link.
          </Confirm>
        }
      />
    </Page>
  );
}
