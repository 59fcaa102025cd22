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
type Rule<T extends Table> = Finder<T> | { goesWith: Table } | { unowned: string };

export const whose = ({ tenantId, id }: Subject, visitorColumn = 'visitor_id') => ({
  tenant_id: tenantId,
  ...(id !== undefined && { [visitorColumn]: id }),
});

const isSubject = (subject: Subject, tenantId: unknown, id: unknown) =>
  tenantId === subject.tenantId && (subject.id === undefined || id === subject.id);

function ofTenant<T extends Table>(scanOf: (tenantId: string) => Scan<T>): Finder<T> {
  return ({ tenantId, id }) => (id === undefined ? scanOf(tenantId) : undefined);
}

/** An uninstall notice tells an app to delete its own copy of the data, so erasure leaves it to be delivered. */
const isUninstallNotice = ({ body }: Tables['outbox']): boolean => JSON.parse(body).topic === UNINSTALLED;

const RULES = {
  tenants: ofTenant<'tenants'>((id) => ({ key: ['id'], where: { id } })),
  budgets: ofTenant<'budgets'>((tenant_id) => ({ key: ['tenant_id'], where: { tenant_id } })),
  tenant_totals: ofTenant<'tenant_totals'>((tenant_id) => ({ key: ['tenant_id'], where: { tenant_id } })),
  problems: ofTenant<'problems'>((tenant_id) => ({ key: ['tenant_id', 'at', 'code'], where: { tenant_id } })),
  installations: ofTenant<'installations'>((tenant_id) => ({ key: ['tenant_id', 'client_id'], where: { tenant_id } })),
  knowledge_articles: ofTenant<'knowledge_articles'>((tenant_id) => ({
    key: ['tenant_id', 'id'],
    where: { tenant_id },
  })),
  knowledge_revisions: ofTenant<'knowledge_revisions'>((tenant_id) => ({ key: ['tenant_id'], where: { tenant_id } })),
  connectors: ofTenant<'connectors'>((tenant_id) => ({ key: ['tenant_id', 'id'], where: { tenant_id } })),
  connector_clients: ofTenant<'connector_clients'>((tenant_id) => ({
    key: ['tenant_id', 'connector_id'],
    where: { tenant_id },
  })),
  console_passes: ofTenant<'console_passes'>((id) => ({ key: ['hash'], only: (row) => row.test_tenant_id === id })),

  visitors: (subject) => ({ key: ['tenant_id', 'id'], where: whose(subject, 'id') }),
  chats: (subject) => ({ key: ['tenant_id', 'visitor_id', 'id'], where: whose(subject) }),
  documents: (subject) => ({ key: ['tenant_id', 'visitor_id', 'key'], where: whose(subject) }),
  connections: (subject) => ({ key: ['tenant_id', 'visitor_id', 'connector_id'], where: whose(subject) }),
  grants: (subject) => ({ key: ['tenant_id', 'given_by', 'id'], where: whose(subject, 'given_by') }),
  audit: (subject) => ({ key: ['tenant_id', 'visitor_id', 'call_id'], where: whose(subject) }),
  content_reports: (subject) => ({ key: ['tenant_id', 'id'], where: whose(subject) }),
  tasks: (subject) => ({ key: ['tenant_id', 'visitor_id', 'id'], where: whose(subject) }),
  task_runs: (subject) => ({ key: ['tenant_id', 'visitor_id', 'id'], where: whose(subject) }),
  usage: (subject) => ({ key: ['tenant_id', 'visitor_id', 'day', 'model'], where: whose(subject) }),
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
      return isSubject(subject, tenantId, visitor?.id);
    },
  }),
  signals: (subject) => ({
    key: ['id'],
    only({ body }) {
      const { tenantId, id } = JSON.parse(body).whose ?? {};
      return isSubject(subject, tenantId, id);
    },
  }),

  entries: { goesWith: 'chats' },
  ratings: { goesWith: 'chats' },
  images: { goesWith: 'chats' },
  document_parts: { goesWith: 'documents' },
  knowledge_passages: { goesWith: 'knowledge_articles' },
  relayed: { goesWith: 'chats' },
  oauth_authorizations: { goesWith: 'installations' },
  oauth_access_tokens: { goesWith: 'oauth_authorizations' },

  apps: { unowned: "A developer's. Erasure clears `test_tenant_id`." },
  app_findings: { unowned: 'They name no tenant, argument or result.' },
  app_deliveries: { unowned: 'They name no tenant or record.' },
  playground_use: { unowned: "A developer's." },
  activity: { unowned: 'Sums over all tenants.' },
  spending: { unowned: 'Sums over all tenants.' },
  rate_counts: { unowned: 'Counts under a hash, swept within two minutes.' },
  signing_keys: { unowned: "The deployment's." },
  deployment: { unowned: "The deployment's." },
  continuity: { unowned: "The deployment's." },
  replicas: { unowned: "The deployment's." },
  schema_version: { unowned: "The deployment's." },
} satisfies { [T in Table]: Rule<T> };

export type OwnedTable = { [T in Table]: (typeof RULES)[T] extends (subject: Subject) => unknown ? T : never }[Table];

/** Who owns the rows of each table. Export and erasure both follow this list, and every new table must be in it. */
export const OWNERS: { readonly [T in Table]: Rule<T> } = RULES;

export const findOwned = <T extends OwnedTable>(table: T, subject: Subject): Scan<T> | undefined =>
  (OWNERS[table] as Finder<T>)(subject);

export const OWNED_TABLES = (Object.keys(RULES) as Table[]).filter(
  (table): table is OwnedTable => typeof RULES[table] === 'function',
);
