import { readBlockReason } from '../../agent/approvals/access-state.ts';
import { type UsableApp, usableApps } from '../../agent/approvals/usable-apps.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import type { Store } from '../../infra/store/store.ts';
import type { OpenPage } from '../../protocol/apps.ts';
import type { McpClient, RemoteServer } from '../../tools/mcp/index.ts';
import { type Listing, type Source, SourceError, type Tool, type ToolChange } from '../../tools/source.ts';
import type { Visitor } from '../identity/visitor.ts';
import { REACH } from './app.ts';
import { asPageFindings, changesTo, crowdedOut } from './changes.ts';
import type { Findings } from './findings.ts';
import { appPageSource, isPageOf } from './page-source.ts';
import type { SigningKeys } from './signing-keys.ts';
import { appClaims } from './token.ts';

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
  return { id, kind: 'app', name, prefix, url, reach: REACH[env], limits, keepSession: false };
}

interface InstalledApps {
  sources: Source[];
  slugs: string[];
  /** Some open page is not that of an installed app, as it is now, for this visitor. */
  hasStrayPage: boolean;
}

export type AppSources = (visitor: Visitor, pages?: readonly OpenPage[]) => Promise<InstalledApps>;

/** The MCP servers and the open pages of the apps that a visitor's tenant has installed. */
export function appSources(deps: Dependencies): AppSources {
  return async (visitor, pages = []) => {
    const apps = await usableApps(deps.store.db, visitor.tenantId);
    return {
      sources: apps.flatMap((app) => {
        const server = app.mcpUrl ? [appSource(deps, visitor, app, app.mcpUrl)] : [];
        const page = pages.find((open) => isPageOf(app, visitor, open));
        return page ? withPage(deps, app, page, server[0]) : server;
      }),
      slugs: apps.map(({ slug }) => slug),
      hasStrayPage: pages.some((page) => !apps.some((app) => isPageOf(app, visitor, page))),
    };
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
  return [
    shared ?? [],
    { ...source, onCrowdedOut: (tools: readonly Tool[]) => record(crowdedOut(tools, limits)) },
  ].flat();
}

function appSource(deps: Dependencies, visitor: Visitor, app: UsableApp, url: string): Source {
  const { store, mcp, keys, findings, publicUrl, limits } = deps;
  const writes = new Set<string>();
  // What fails once the host has pulled a brake is no fault of the app's.
  let braked = false;
  const record = (changes: readonly ToolChange[]) => findings.record(app, braked ? [] : changes);

  // A call takes several requests and up to half a minute, so the brakes are read again for each one.
  const headers: RemoteServer['headers'] = async (call) => {
    const token = await keys.sign(appClaims({ ...app, issuer: publicUrl(), visitor }, call));
    const brake = await readBlockReason(store.db, visitor, remote);
    if (brake && (brake !== 'writes_paused' || (call && writes.has(call.name)))) {
      braked = true;
      throw new Error(brake);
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
    list: (options) =>
      remote.list(options).catch((error) => {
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
