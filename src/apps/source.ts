import { readStanding } from '../approvals/standing.ts';
import { valueText } from '../chats/output.ts';
import type { SourceLimits } from '../config/limits.ts';
import type { Visitor } from '../identity/visitor.ts';
import type { McpClient, RemoteServer } from '../mcp/index.ts';
import type { Store } from '../store/store.ts';
import { type CallOutcome, type Source, SourceError, type Tool, type ToolChange } from '../tools/source.ts';
import { REACH } from './app.ts';
import type { Findings } from './findings.ts';
import type { SigningKeys } from './signing-keys.ts';
import { appClaims } from './token.ts';
import { type UsableApp, usableApps } from './usable.ts';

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

/** The MCP servers of the apps that a visitor's tenant has installed. */
export function appSources(deps: Dependencies): (visitor: Visitor) => Promise<Source[]> {
  return async (visitor) =>
    (await usableApps(deps.store.db, visitor.tenantId)).flatMap((app) =>
      app.mcpUrl ? appSource(deps, visitor, app, app.mcpUrl) : [],
    );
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
    const brake = (await readStanding(store.db, visitor, '', [remote])).brakeOn(remote);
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

export function crowdedOut(tools: readonly Tool[], limits: SourceLimits): ToolChange[] {
  const message =
    `A tenant's apps share ${limits.offeredTools} tools and ${limits.offeredBytes} bytes of definitions, and ` +
    'this tool did not fit in your share. Offer fewer tools, or smaller ones.';
  return tools.map((tool) => ({ tool: tool.originalName, action: 'dropped', reason: 'tenant_budget', message }));
}

export function changesTo(outcome: CallOutcome, { originalName: tool }: Tool, limits: SourceLimits): ToolChange[] {
  if (outcome.kind === 'lost') {
    const message =
      `A call got no usable answer. Answer within ${limits.callTimeoutMs / 1000} s and ${limits.callBytes} bytes, ` +
      'and report a failure as a result with isError.';
    return [{ tool, action: 'dropped', reason: 'call_lost', message }];
  }
  const changes = ((outcome.kind === 'ok' && outcome.omitted) || []).map((kind): ToolChange => {
    const message = `The model is given a note in place of ${kind} content. Return what it needs as text.`;
    return { tool, action: 'changed', reason: `${kind}_omitted`, message };
  });
  const { length } = outcome.kind === 'ok' ? valueText(outcome.value) : outcome.error;
  const message = `A result had ${length} characters, and the model saw the first ${limits.resultChars}. Page or shorten it.`;
  return length > limits.resultChars
    ? [...changes, { tool, action: 'changed', reason: 'result_cut', message }]
    : changes;
}
