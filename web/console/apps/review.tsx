import type { RegisteredApp } from '../../../src/platform/apps/app.ts';
import { Callout } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { isOperator } from '../api.ts';
import { StoredValue } from '../parts/edit-form.tsx';
import { DefinitionList } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';

/** What a review covers: each field as `if_unchanged` names it, with its label and its value. */
export const reviewOf = ({ name, developer_name, production, redirect_uris, scopes }: RegisteredApp) =>
  [
    ['name', 'Name', name],
    ['developer_name', 'Made by', developer_name],
    ['production.mcp_url', 'MCP URL', production.mcp_url],
    ['production.webhook_url', 'Webhook URL', production.webhook_url],
    ['production.app_url', 'App URL', production.app_url],
    ['redirect_uris', 'Redirect URIs', redirect_uris],
    ['scopes', 'Scopes', scopes],
  ] as const;

export function Reviewed({ app }: { app: RegisteredApp }) {
  const shown = reviewOf(app).map(([field, label, value]) => [label, <StoredValue key={field} value={value} />]);
  return <DefinitionList of={Object.fromEntries(shown)} />;
}

/** Above the tabs: what the reviewer needs, or what the operator has decided. */
export function ReviewState({ app, route }: { app: RegisteredApp; route: string }) {
  const { status, status_reason, review_summary, developer_id } = app;
  const reason = status_reason && <Verbatim text={` The operator wrote: ${status_reason}`} />;
  if (status === 'suspended')
    return <Callout tone="warning">This app is suspended. It is sent nothing.{reason}</Callout>;
  if (status === 'draft') return reason && <Callout tone="warning">This app was sent back.{reason}</Callout>;
  if (status !== 'in_review' || !isOperator()) return null;
  return (
    <Section
      title="For review"
      about={
        <>
          Run the check under <a href={`#${route}/production`}>Production</a> to read its tools.
        </>
      }
    >
      <DefinitionList
        of={{
          Developer: developer_id && <Verbatim text={developer_id} />,
          'Their summary': review_summary && <Verbatim text={review_summary} />,
        }}
      />
      <Reviewed app={app} />
    </Section>
  );
}
