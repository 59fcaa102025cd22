import type { ConversationSummary } from '../../../src/platform/conversations/views.ts';
import { Verbatim } from '../../ui/verbatim.tsx';
import { withQuery } from '../api.ts';
import { count, dollars } from '../format.ts';
import { TenantLink, Time } from '../parts/facts.tsx';
import { Filters, useFilters } from '../parts/filters.tsx';
import { Field } from '../parts/form.tsx';
import { spanOf, TimeSpan } from '../parts/moment.tsx';
import { Page } from '../parts/page.tsx';
import { Picker } from '../parts/picker.tsx';
import { List } from '../parts/table.tsx';
import { conversationHref } from './links.ts';
import { Marks } from './marks.tsx';

const RATINGS: [string, string][] = [
  ['', 'Any'],
  ['down', 'Rated down'],
  ['up', 'Rated up'],
];
const FAILURES: [string, string][] = [
  ['', 'Any'],
  ['true', 'Something failed'],
  ['false', 'Nothing failed'],
];

function Title({ chat }: { chat: ConversationSummary }) {
  return (
    <div class="row">
      <a href={conversationHref({ ...chat, chat_id: chat.id })}>
        <Verbatim text={chat.title || 'Untitled'} />
      </a>
      <Marks chat={chat} />
    </div>
  );
}

export function Conversations({ query }: { query: Record<string, string> }) {
  const filters = useFilters();
  const filter = {
    tenant_id: query.tenant_id?.trim(),
    visitor_id: query.visitor_id?.trim(),
    rating: query.rating,
    failed: query.failed,
    tool: query.tool?.trim(),
    min_cost_usd: query.min_cost_usd?.replace('$', '').trim(),
    ...spanOf(query),
  };
  return (
    <Page title="Conversations" about="Every chat and run, newest first. Opening one is logged.">
      <Filters filters={filters}>
        <Field label="Rating" name="rating" value={query.rating} options={RATINGS} />
        <Field label="Failure" name="failed" value={query.failed} options={FAILURES} />
        <Picker route="/search/tools" label="Tool name" name="tool" value={query.tool} />
        <Picker route="/search/tenants" label="Tenant ID" name="tenant_id" value={query.tenant_id} />
        <Field label="Visitor ID" name="visitor_id" value={query.visitor_id} />
        <Field label="Cost of at least ($)" name="min_cost_usd" value={query.min_cost_usd} />
        <TimeSpan query={query} />
      </Filters>
      {!filters.problem && (
        <List<ConversationSummary>
          route={withQuery('/search/chats', filter)}
          empty={Object.values(filter).some(Boolean) ? 'No conversation matches.' : 'Nobody has chatted yet.'}
          columns={() => [
            ['Conversation', (chat) => <Title chat={chat} />, 'wide'],
            ['Tenant', ({ tenant_id }) => <TenantLink id={tenant_id} />],
            ['Visitor', ({ visitor_id }) => <Verbatim text={visitor_id} />],
            ['Began', ({ created_at }) => <Time at={created_at} />],
            ['Tokens', ({ tokens_used }) => count(tokens_used), 'number'],
            ['Cost', ({ cost_usd }) => dollars(cost_usd), 'number'],
          ]}
        />
      )}
    </Page>
  );
}
