import { readBlockReason } from '../../agent/approvals/access-state.ts';
import { type UsableApp, usableApps } from '../../agent/approvals/usable-apps.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import type { Store } from '../../infra/store/store.ts';
import type { OpenPage } from '../../protocol/apps.ts';
import type { McpClient, RemoteServer } from '../../tools/mcp/index.ts';
import { type Listing, type Source, SourceError, type ToolChange } from '../../tools/source.ts';
import type { SourceProvider } from '../../tools/sources.ts';
import type { Visitor } from '../identity/visitor.ts';
import { REACH } from './app.ts';
import { asPageFindings, changesTo, crowdedOut } from './changes.ts';
import type { Findings } from './findings.ts';
import { appPageSource, isPageOf } from './page-source.ts';
import type { SigningKeys } from './signing-keys.ts';
import { appClaims } from './token.ts';
import { APP_TRAITS } from './traits.ts';

interface Dependencies {
  store: Store;
  mcp: McpClient;
  keys: SigningKeys;
  findings: Findings;
  publicUrl(): string;
  limits: SourceLimits;
}

/** How the MCP client treats any app. It is sent neither the chat's id nor the page. */
export function appServer(
  app: Pick<UsableApp, 'sourceId' | 'name' | 'slug' | 'env'>,
  url: string,
  limits: SourceLimits,
): Omit<RemoteServer, 'scope' | 'headers'> {
  const { sourceId: id, name, slug: prefix, env } = app;
  return {
    id,
    ruleName: `app:${prefix}`,
    traits: APP_TRAITS,
    name,
    prefix,
    url,
    reach: REACH[env],
    limits,
    keepSession: false,
  };
}

const STRAY_PAGE =
  "The tools of an app's page were left out: the app is not installed or has changed. Reload the page.";

/** The MCP servers and the open pages of the apps that a visitor's tenant has installed. */
export function appProvider(deps: Dependencies): SourceProvider {
  return async (visitor, { channel, appPages = [], onNotice }) => {
    // Apps are not even asked for their tools where none could be offered.
    if (!APP_TRAITS.offered[channel]) return [];
    const pages = channel === 'chat' ? appPages : [];
    const apps = visitor.hasApps === false ? [] : await usableApps(deps.store.db, visitor.tenantId);
    if (pages.some((page) => !apps.some((app) => isPageOf(app, visitor, page)))) {
      onNotice('client_tool_dropped', STRAY_PAGE);
    }
    return apps.flatMap((app) => {
      const server = app.mcpUrl ? [appSource(deps, visitor, app, app.mcpUrl)] : [];
      const page = pages.find((open) => isPageOf(app, visitor, open));
      return page ? withPage(deps, app, page, server[0]) : server;
    });
  };
}

function withPage({ findings, limits }: Dependencies, app: UsableApp, page: OpenPage, server?: Source): Source[] {
  const record = (changes: readonly ToolChange[]) => findings.record(app, asPageFindings(changes));
  let listing: Promise<Listing> | undefined;
  // The page needs the server's list too, which is asked for once, and whose failure is the server's alone.
  const shared: Source | undefined = server && { ...server, list: (options) => (listing ??= server.list(options)) };
  const source = appPageSource(app, page, {
    limits,
    record,
    serverTools: async (options) => (await shared?.list(options).catch(() => undefined))?.tools ?? [],
  });
  return shared ? [shared, source] : [source];
}

function appSource(deps: Dependencies, visitor: Visitor, app: UsableApp, url: string): Source {
  const { store, mcp, keys, findings, publicUrl, limits } = deps;
  const writes = new Set<string>();
  // A request that the host has blocked is no fault of the app's.
  let blocked = false;
  const record = (changes: readonly ToolChange[]) => findings.record(app, blocked ? [] : changes);

  // A call takes several requests and up to half a minute, so access is checked again for each one.
  const headers: RemoteServer['headers'] = async (call) => {
    const token = await keys.sign(appClaims({ ...app, issuer: publicUrl(), visitor }, call));
    const reason = await readBlockReason(store.db, visitor, { ...remote, clientId: app.clientId });
    if (reason && (reason !== 'writes_paused' || (call && writes.has(call.name)))) {
      blocked = true;
      throw new Error(reason);
    }
    return { authorization: `Bearer ${token}` };
  };
  const remote = mcp.source({
    ...appServer(app, url, limits),
    scope: `${visitor.role} ${visitor.id}`,
    headers,
    onListed: (listing) => record(listing.changes),
  }) as Source & Required<Pick<Source, 'call'>>;

  return {
    ...remote,
    clientId: app.clientId,
    // In the playground the developer is changing the server, so no list or failure is remembered.
    list: (options) =>
      remote.list(visitor.onlyApp ? { ...options, fresh: true } : options).catch((error) => {
        if (error instanceof SourceError) {
          record([{ tool: '', action: 'dropped', reason: error.code, message: error.message }]);
        }
        throw error;
      }),
    async call(tool, input, context) {
      if (tool.mode !== 'read') writes.add(tool.originalName);
      const outcome = await remote.call(tool, input, context);
      if (!context.signal?.aborted) record(changesTo(outcome, tool, limits));
      return outcome;
    },
    onCrowdedOut: (tools) => record(crowdedOut(tools, limits)),
  };
}
