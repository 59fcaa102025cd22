import type { Conversation } from '../../../src/platform/conversations/views.ts';
import { Button } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { withQuery } from '../api.ts';
import { useData } from '../data.ts';
import { count, dollars } from '../format.ts';
import { DefinitionList, Status, TenantLink, Time } from '../parts/facts.tsx';
import { Loaded, Page } from '../parts/page.tsx';
import { conversationsHref } from './links.ts';
import { Marks } from './marks.tsx';
import { SaveCase } from './save-case.tsx';
import { Timeline } from './timeline.tsx';

function Totals({ chat }: { chat: Conversation }) {
  const { tenant_id, visitor_id } = chat;
  return (
    <div class="totals">
      <DefinitionList
        look="figures"
        of={{
          Tenant: <TenantLink id={tenant_id} />,
          Visitor: (
            <a href={conversationsHref({ tenant_id, visitor_id })}>
              <Verbatim text={visitor_id} />
            </a>
          ),
          Began: <Time at={chat.created_at} />,
          Tokens: count(chat.tokens_used),
          Cost: dollars(chat.cost_usd),
        }}
      />
    </div>
  );
}

export function ConversationPage({ query }: { query: Record<string, string> }) {
  const { tenant_id, visitor_id, chat_id, call_id } = query;
  const data = useData<Conversation>(withQuery('/search/chat', { tenant_id, visitor_id, chat_id }));
  const chat = data.value;
  return (
    <Page
      title={chat?.title || 'Conversation'}
      parent="conversations"
      tags={
        chat && (
          <>
            <Marks chat={chat} />
            {chat.running && <Status of="running" />}
          </>
        )
      }
      actions={
        chat && (
          <>
            <Button aria-disabled={data.busy} onClick={data.reload}>
              Refresh
            </Button>
            <SaveCase key={chat.id} chat={chat} />
          </>
        )
      }
    >
      <Loaded data={data}>
        {(loaded) => (
          <>
            <Totals chat={loaded} />
            <Timeline chat={loaded} callId={call_id} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
