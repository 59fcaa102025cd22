import type { Problem, Refusal } from '../../../src/platform/usage/problems.ts';
import { path } from '../api.ts';
import { conversationsHref } from '../conversations/links.ts';
import { count, humanize } from '../format.ts';
import { TenantLink, Time } from '../parts/facts.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { auditHref } from './links.ts';

const REFUSALS: Record<Refusal, string> = {
  tenant_budget: 'The tenant’s budget was spent',
  visitor_budget: 'A visitor’s budget was spent',
  tenant_suspended: 'Refused while suspended',
  writes_paused: 'A write was refused while writes were paused',
  too_many_requests: 'Too many requests in a minute',
  too_many_turns: 'Too many turns at once',
};

const FAILURES: Record<string, string> = {
  llm_error: 'The model failed',
  rate_limited: 'The model’s provider limited requests',
  overloaded: 'The model’s provider was overloaded',
  insufficient_credits: 'The account with the model’s provider had no credit',
};

/** What happened, as a link to where it can be looked into or put right. */
function Cause({ problem: { code, tenant_id }, from }: { problem: Problem; from?: number }) {
  if (!Object.hasOwn(REFUSALS, code)) {
    const href = conversationsHref({ tenant_id, failed: 'true' });
    return <a href={href}>{FAILURES[code] ?? `A turn failed: ${humanize(code).toLowerCase()}`}</a>;
  }
  const href =
    code === 'writes_paused' ? auditHref({ tenant_id, outcome: 'not_run' }, from) : path`#/tenants/${tenant_id}/usage`;
  return <a href={href}>{REFUSALS[code as Refusal]}</a>;
}

interface ProblemTableProps {
  problems: Problem[];
  from?: number;
  withTenant?: boolean;
}

export function ProblemTable({ problems, from, withTenant }: ProblemTableProps) {
  const tenant: Column<Problem> = ['Tenant', (row) => <TenantLink id={row.tenant_id} name={row.tenant_name} />];
  return (
    <Table
      rows={problems}
      empty="Nobody was refused, and no turn failed."
      columns={[
        ['What happened', (problem) => <Cause problem={problem} from={from} />, 'wide'],
        ...(withTenant ? [tenant] : []),
        ['Last time', ({ last_at }) => <Time at={last_at} />],
        ['Times', (problem) => count(problem.count), 'number'],
      ]}
    />
  );
}
