import type { IncomingHttpHeaders } from 'node:http';
import type { AuditQuery, AuditRecord } from '../../agent/chats/audit-list.ts';
import type { ContentReport } from '../../agent/chats/content-reports.ts';
import type {
  AppUrls,
  AppWithSecret,
  AppWithWebhookSecret,
  CreatedApp,
  RegisteredApp,
} from '../../platform/apps/app.ts';
import type { Finding } from '../../platform/apps/findings.ts';
import type { Installation } from '../../platform/apps/installations.ts';
import type { AppListing } from '../../platform/apps/listing.ts';
import type { SigningKeyView } from '../../platform/apps/signing-keys.ts';
import type { ConsoleLink } from '../../platform/console/sessions.ts';
import type { Deployment } from '../../platform/identity/deployment.ts';
import type { MintReply, MintRequest } from '../../platform/identity/mint-request.ts';
import type { Tenant } from '../../platform/identity/tenants.ts';
import type { Undelivered } from '../../platform/outbox/undelivered.ts';
import type { HostEvent, PostedEvent } from '../../platform/webhooks/events.ts';
import type { Grant } from '../../protocol/grants.ts';
import { api, connect, type Guarded, type HostClientOptions, type Send, segment } from './connection.ts';
import { connectorsClient, customConnectorsClient } from './connectors.ts';
import { conversationsClient } from './conversations.ts';
import { dataClient, LONG_JOB_MS } from './data.ts';
import { knowledgeClient } from './knowledge.ts';
import { type ListOptions, list } from './list.ts';
import { oauthClient } from './oauth.ts';
import { type SignedRequest, verifySigned } from './signed.ts';
import { tasksClient } from './tasks.ts';
import { activityClient, usageClient } from './usage.ts';

export type { FeedbackEvent } from '../../platform/conversations/feedback.ts';
export type {
  Conversation,
  ConversationSummary,
  TimelineCall,
  TimelineItem,
} from '../../platform/conversations/views.ts';
export type { ExportRecord } from '../../platform/lifecycle/export.ts';
export type { AuthorityReply, AuthorityRequest } from '../../platform/tasks/authority.ts';
export type { RunEvent } from '../../platform/tasks/finish.ts';
export type { WorkflowStep } from '../../platform/tasks/workflow-step.ts';
export type { Activity, Health } from '../../platform/usage/activity.ts';
export type { Budget } from '../../platform/usage/budgets.ts';
export type { UnmarkedTools } from '../../platform/usage/unmarked.ts';
export type { DayUsage } from '../../platform/usage/usage.ts';
export type { Page } from '../../protocol/page.ts';
export type { Run, Task } from '../../protocol/tasks.ts';
export type { Article, ArticleSummary, Passage } from '../../tools/knowledge/article.ts';
export { type HostClientOptions, HostError } from './connection.ts';
export type { List, ListOptions } from './list.ts';
export type { AppAccess, SignedIn } from './oauth.ts';
export type { AuditRecord, Finding, Grant, HostEvent, Installation, MintReply, RegisteredApp, Tenant };

type Removable<Fields> = { [Name in keyof Fields]?: string | null };
type UrlChanges = Removable<AppUrls> | null;
type AppFields = Removable<AppListing> &
  Partial<Pick<RegisteredApp, 'redirect_uris' | 'scopes' | 'developer_id' | 'test_tenant_id'>>;

export type HostClient = ReturnType<typeof createHostClient>;

/**
 * A client for the host's backend. A refusal rejects with a `HostError`.
 *
 * @example
 * const turnpike = createHostClient({ url: 'http://127.0.0.1:8787', hostKey: process.env.TURNPIKE_HOST_API_KEY });
 * const { token } = await turnpike.mint({ tenant_id: shop.id, visitor_id: user.id });
 */
export function createHostClient(options: HostClientOptions) {
  const send = connect(options);
  return {
    /** An embed token for one visitor. The tenant is required, so that two customers cannot share one by mistake. */
    async mint(request: MintRequest & { tenant_id: string | number }): Promise<MintReply> {
      if (request.tenant_id === undefined) throw new TypeError('turnpike/host: mint needs a "tenant_id".');
      return send('POST', '/sveda/embed/token', request);
    },
    /** Checks and parses a webhook or an authority callback. Throws a `HostError` unless Turnpike has just signed it. */
    verify: (rawBody: string | Uint8Array, headers: Headers | IncomingHttpHeaders): SignedRequest =>
      verifySigned(options.hostKey, rawBody, headers),
    webhooks: {
      undelivered: (query?: ListOptions) => list<Undelivered>(send, api`/webhooks`, query),
      retry: (id: string) => send('POST', api`/webhooks/${id}/retry`),
    },
    apps: appsClient(send),
    connectors: connectorsClient(send),
    developer: (id: string) => ({
      /** A single-use sign-in link. Send the developer's browser to its `url`, where they see only their own apps. */
      consoleLink: (options: { test_tenant_id?: string } = {}) =>
        send<ConsoleLink>('POST', api`/developers/${id}/console-links`, options),
      signOut: () => send('DELETE', api`/developers/${id}/console-sessions`),
    }),
    oauth: oauthClient(send),
    /** The articles that every tenant's assistant searches. */
    knowledge: knowledgeClient(send, api``),
    tenants: (query?: ListOptions) => list<Tenant>(send, api`/tenants`, query),
    tenant: (id: string) => tenantClient(send, id),
    ...activityClient(send),
    deployment: {
      get: () => send<Deployment>('GET', api`/deployment`),
      update: (changes: Deployment) => send<Deployment>('PATCH', api`/deployment`, changes),
      /** A step in the rotation of `TURNPIKE_SECRET`. */
      reseal: () => send<{ resealed: number }>('POST', api`/secret/reseal`, undefined, LONG_JOB_MS),
    },
    keys: {
      list: () => send<{ data: SigningKeyView[] }>('GET', api`/keys`),
      rotate: (options: { compromised?: boolean } = {}) =>
        send<{ data: SigningKeyView[] }>('POST', api`/keys/rotate`, options),
    },
  };
}

function appsClient(send: Send) {
  return {
    /** The reply holds the client secret and the webhook secret, which are never shown again. */
    create: (app: AppFields & { name: string; slug?: string; production?: AppUrls; development?: AppUrls }) =>
      send<CreatedApp>('POST', api`/apps`, app),
    list: (query?: ListOptions & { developer_id?: string }) => list<RegisteredApp>(send, api`/apps`, query),
    get: (clientId: string) => send<RegisteredApp>('GET', api`/apps/${clientId}`),
    update: (
      clientId: string,
      changes: AppFields &
        Guarded &
        Partial<Pick<RegisteredApp, 'name' | 'status' | 'status_reason'>> & {
          production?: UrlChanges;
          development?: UrlChanges;
        },
    ) => send<RegisteredApp>('PATCH', api`/apps/${clientId}`, changes),
    delete: (clientId: string) => send('DELETE', api`/apps/${clientId}`),
    renewSecret: (clientId: string) => send<AppWithSecret>('POST', api`/apps/${clientId}/secret`),
    renewWebhookSecret: (clientId: string) => send<AppWithWebhookSecret>('POST', api`/apps/${clientId}/webhook-secret`),
    findings: (clientId: string) => send<{ data: Finding[] }>('GET', api`/apps/${clientId}/findings`),
    installations: (clientId: string, query?: ListOptions) =>
      list<Installation>(send, api`/apps/${clientId}/installations`, query),
  };
}

function tenantClient(send: Send, tenantId: string) {
  const tenant = api`/tenants/${tenantId}`;
  const within = (collection: string, id: string) => `${tenant}/${collection}/${segment(id)}`;
  return {
    ...conversationsClient(send, tenant),
    ...tasksClient(send, tenant),
    connectors: customConnectorsClient(send, tenant),
    /** The articles that only this tenant's assistant searches. */
    knowledge: knowledgeClient(send, tenant),
    ...usageClient(send, tenant),
    ...dataClient(send, tenant, tenantId),
    get: () => send<Tenant>('GET', tenant),
    update: (changes: Partial<Omit<Tenant, 'id'>> & Guarded) => send<Tenant>('PATCH', tenant, changes),
    install: (clientId: string, options: Partial<Pick<Installation, 'env' | 'scopes'>> = {}) =>
      send<Installation>('PUT', within('installations', clientId), options),
    uninstall: (clientId: string) => send('DELETE', within('installations', clientId)),
    installation: (clientId: string) => send<Installation>('GET', within('installations', clientId)),
    installations: (query?: ListOptions) => list<Installation>(send, `${tenant}/installations`, query),
    /** Tells the installed apps that have the governing scope of a change. */
    postEvent: (event: HostEvent) => send<PostedEvent>('POST', `${tenant}/events`, event),
    grants: (query?: ListOptions) => list<Grant>(send, `${tenant}/grants`, query),
    revokeGrant: (id: string) => send('DELETE', within('grants', id)),
    /** Ends a visitor's tokens, grants and waiting cards. */
    revokeVisitor: (visitorId: string) => send('POST', `${within('visitors', visitorId)}/revoke`),
    audit: (query?: Partial<AuditQuery>) => list<AuditRecord>(send, `${tenant}/audit`, query),
    contentReports: (query?: ListOptions) => list<ContentReport>(send, `${tenant}/content-reports`, query),
  };
}
