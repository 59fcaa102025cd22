import type { AuditRecord } from '../../../src/agent/chats/audit-list.ts';
import type { Json } from '../../../src/util/json.ts';
import { oneLine } from '../../../src/util/text.ts';
import { Value } from '../../ui/value.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { urlOf, withQuery } from '../api.ts';
import { conversationHref } from '../conversations/links.ts';
import { duration, humanize, NONE } from '../format.ts';
import { Dialog } from '../parts/dialog.tsx';
import { Code, DefinitionList, Status, statusLabel, TenantLink, Time } from '../parts/facts.tsx';
import { Filters, useFilters } from '../parts/filters.tsx';
import { Field } from '../parts/form.tsx';
import { spanOf, TimeSpan } from '../parts/moment.tsx';
import { Page } from '../parts/page.tsx';
import { Picker } from '../parts/picker.tsx';
import { List } from '../parts/table.tsx';

const OUTCOMES = ['ok', 'failed', 'unknown', 'denied', 'not_run', 'waiting', 'sent', 'in_page'];

const filterOf = (fields: Record<string, string>) => ({
  tenant_id: fields.tenant_id?.trim(),
  visitor_id: fields.visitor_id?.trim(),
  client_id: fields.client_id?.trim(),
  tool: fields.tool?.trim(),
  outcome: fields.outcome,
  ...spanOf(fields),
});

const exportUrl = (fields: Record<string, string>) => urlOf(withQuery('/search/audit.csv', filterOf(fields)));

function Details({ record }: { record: AuditRecord }) {
  const labelOf = (code?: string) => code && statusLabel(code);
  return (
    <Dialog look="link" label={<Code text={record.tool} />} title="Call">
      {() => (
        <DefinitionList
          of={{
            Tool: <Code text={record.tool} />,
            Arguments: <Value value={record.arguments as Json} />,
            Outcome: <Status of={record.outcome} />,
            Reason: record.reason && <Verbatim text={record.reason} />,
            Kind: record.read_only ? 'Read-only' : 'Write',
            'Asked because': labelOf(record.asked_because),
            Decision: labelOf(record.decision),
            Clearance: labelOf(record.clearance),
            Visitor: <Verbatim text={`${record.visitor_id} (${record.role})`} />,
            Channel: humanize(record.channel),
            'Made by view': record.view_id && <Code text={record.view_id} />,
            Conversation: (
              <a href={conversationHref(record, record.id)}>
                <Code text={record.chat_id} />
              </a>
            ),
            'Client ID': record.client_id && <Code text={record.client_id} />,
            'Call ID': <Code text={record.id} />,
            Time: <Code text={record.created_at} />,
          }}
        />
      )}
    </Dialog>
  );
}

export function Audit({ query }: { query: Record<string, string> }) {
  const { tenant_id, visitor_id, client_id, tool, outcome } = query;
  const filter = filterOf(query);
  const filters = useFilters();
  // The address follows the fields a moment late, so the export reads the fields themselves.
  function startExport(event: MouseEvent & { currentTarget: HTMLAnchorElement }) {
    const fields = filters.apply();
    if (fields) event.currentTarget.href = exportUrl(fields);
    else event.preventDefault();
  }
  const options = OUTCOMES.map((code): [string, string] => [code, statusLabel(code)]);
  return (
    <Page
      title="Audit"
      about="Every tool call and decision, newest first."
      actions={
        <a class="button" href={exportUrl(query)} download onClick={startExport}>
          Export CSV
        </a>
      }
    >
      <Filters filters={filters}>
        <Picker label="Tenant" name="tenant_id" value={tenant_id} route="/search/tenants" />
        <Picker
          label="Visitor"
          name="visitor_id"
          value={visitor_id}
          route={filter.tenant_id && withQuery('/search/visitors', { tenant_id: filter.tenant_id })}
        />
        <Picker label="App" name="client_id" value={client_id} route="/search/apps" />
        <Picker label="Tool" name="tool" value={tool} route="/search/tools" />
        <Field label="Outcome" name="outcome" value={outcome} options={[['', 'Any'], ...options]} />
        <TimeSpan query={query} />
      </Filters>
      {!filters.problem && (
        <List<AuditRecord>
          route={withQuery('/search/audit', filter)}
          empty={Object.values(filter).some(Boolean) ? 'No call matches.' : 'No tool has been called yet.'}
          columns={() => [
            ['Tool', (record) => <Details record={record} />],
            ['Source', ({ source }) => (source ? <Verbatim text={source.name} /> : NONE)],
            ['Tenant', ({ tenant_id }) => <TenantLink id={tenant_id} />],
            ['Visitor', ({ visitor_id }) => <Verbatim text={visitor_id} />],
            [
              'Outcome',
              ({ outcome, reason }) => (
                <>
                  <Status of={outcome} />
                  {reason && (
                    <div class="muted reason">
                      <Verbatim text={oneLine(reason, 120)} />
                    </div>
                  )}
                </>
              ),
            ],
            ['Time', ({ created_at }) => <Time at={created_at} />],
            ['Took', ({ duration_ms }) => duration(duration_ms), 'number'],
          ]}
        />
      )}
    </Page>
  );
}
