import type { Tables } from '../../infra/store/tables.ts';
import { UNINSTALLED } from '../outbox/app-deliveries.ts';
import { HOST } from '../outbox/host-signer.ts';
import type { Scan, Table } from './scan.ts';

/** A tenant, or with `id` one of its visitors. */
export interface Subject {
  readonly tenantId: string;
  readonly id?: string;
}

/** Which of a table's rows are a subject's. `undefined` if none can be. */
type Finder<T extends Table> = (subject: Subject) => Scan<T> | undefined;

/** A finder, or why a table needs none. */
type Rule<T extends Table> = Finder<T> | { goesWith: Table } | { nobodys: string };

export const whose = ({ tenantId, id }: Subject, visitorColumn = 'visitor_id') => ({
  tenant_id: tenantId,
  ...(id !== undefined && { [visitorColumn]: id }),
});

const names = (subject: Subject, tenantId: unknown, id: unknown) =>
  tenantId === subject.tenantId && (subject.id === undefined || id === subject.id);

function ofTenant<T extends Table>(scanOf: (tenantId: string) => Scan<T>): Finder<T> {
  return ({ tenantId, id }) => (id === undefined ? scanOf(tenantId) : undefined);
}

/** It is how an app learns that it should delete its own copy, so it outlasts the tenant until it is delivered. */
const isUninstallNotice = ({ body }: Tables['outbox']): boolean => JSON.parse(body).topic === UNINSTALLED;

const RULES = {
  tenants: ofTenant<'tenants'>((id) => ({ key: ['id'], where: { id } })),
  budgets: ofTenant<'budgets'>((tenant_id) => ({ key: ['tenant_id'], where: { tenant_id } })),
  installations: ofTenant<'installations'>((tenant_id) => ({ key: ['tenant_id', 'client_id'], where: { tenant_id } })),
  console_passes: ofTenant<'console_passes'>((id) => ({ key: ['hash'], only: (row) => row.test_tenant_id === id })),

  visitors: (subject) => ({ key: ['tenant_id', 'id'], where: whose(subject, 'id') }),
  chats: (subject) => ({ key: ['tenant_id', 'visitor_id', 'id'], where: whose(subject) }),
  grants: (subject) => ({ key: ['tenant_id', 'given_by', 'id'], where: whose(subject, 'given_by') }),
  audit: (subject) => ({ key: ['tenant_id', 'visitor_id', 'call_id'], where: whose(subject) }),
  content_reports: (subject) => ({ key: ['tenant_id', 'id'], where: whose(subject) }),
  tasks: (subject) => ({ key: ['tenant_id', 'visitor_id', 'id'], where: whose(subject) }),
  task_runs: (subject) => ({ key: ['tenant_id', 'visitor_id', 'id'], where: whose(subject) }),
  usage: (subject) => ({ key: ['tenant_id', 'visitor_id', 'day'], where: whose(subject) }),
  outbox: (subject) => ({
    key: ['id'],
    where: { tenant_id: subject.tenantId },
    only: (row) =>
      subject.id === undefined
        ? !isUninstallNotice(row)
        : row.recipient === HOST && JSON.parse(row.body).data.visitor_id === subject.id,
  }),
  oauth_tickets: (subject) => ({
    key: ['hash'],
    only({ body }) {
      const { tenantId, visitor } = JSON.parse(body);
      return names(subject, tenantId, visitor?.id);
    },
  }),
  signals: (subject) => ({
    key: ['id'],
    only({ body }) {
      const { tenantId, id } = JSON.parse(body).whose ?? {};
      return names(subject, tenantId, id);
    },
  }),

  entries: { goesWith: 'chats' },
  images: { goesWith: 'chats' },
  relayed: { goesWith: 'chats' },
  oauth_authorizations: { goesWith: 'installations' },
  oauth_access_tokens: { goesWith: 'oauth_authorizations' },

  apps: { nobodys: "A developer's. Erasure clears `test_tenant_id`." },
  app_findings: { nobodys: 'They name no tenant, argument or result.' },
  playground_use: { nobodys: "A developer's." },
  activity: { nobodys: 'Sums over all tenants.' },
  rate_counts: { nobodys: 'Counts under a hash, swept within two minutes.' },
  signing_keys: { nobodys: "The deployment's." },
  deployment: { nobodys: "The deployment's." },
  schema_version: { nobodys: "The deployment's." },
} satisfies { [T in Table]: Rule<T> };

export type OwnedTable = { [T in Table]: (typeof RULES)[T] extends (subject: Subject) => unknown ? T : never }[Table];

/** Whose each table's rows are. Export and erasure both follow it, and a new table must be given its place here. */
export const OWNERS: { readonly [T in Table]: Rule<T> } = RULES;

export const findOwned = <T extends OwnedTable>(table: T, subject: Subject): Scan<T> | undefined =>
  (OWNERS[table] as Finder<T>)(subject);

export const OWNED_TABLES = (Object.keys(RULES) as Table[]).filter(
  (table): table is OwnedTable => typeof RULES[table] === 'function',
);
