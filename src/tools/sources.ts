import type { Channel } from '../agent/approvals/authorize.ts';
import type { AppSources } from '../platform/apps/source.ts';
import type { Visitor } from '../platform/identity/visitor.ts';
import type { OpenPage } from '../protocol/apps.ts';
import { visitorKey } from '../protocol/visitor.ts';
import type { Settings } from '../server/config/settings.ts';
import type { CodeTools } from './code-index/source.ts';
import { builtinSources, type ToolDefinition } from './functions/source.ts';
import type { McpClient, RemoteServer } from './mcp/index.ts';
import { type PageTool, pageSource } from './page/source.ts';
import { type Source, SourceError } from './source.ts';

interface SourceContext extends Pick<RemoteServer, 'pageContext'> {
  chatId: string;
  channel: Channel;
  pageTools?: PageTool[];
  appPages?: OpenPage[];
  onNotice?(code: 'page_context_dropped' | 'client_tool_dropped', message: string): void;
}

/** A visitor's sources for one turn, the most trusted first. */
export type SourcesFor = (visitor: Visitor, context: SourceContext) => Promise<Source[]>;

const STRAY_PAGE =
  "The tools of an app's page were left out: the app is not installed or has changed. Reload the page.";

interface Dependencies {
  settings: Settings;
  mcp: McpClient;
  code: CodeTools;
  /** Built-in tools that only a visitor at the screen gets. */
  chatTools: ToolDefinition<unknown>[];
  appSources: AppSources;
}

export function createSources({ settings, mcp, code, chatTools, appSources }: Dependencies): SourcesFor {
  const limits = settings.limits.host;
  const [inChat, unattended] = [[...settings.tools, ...chatTools], settings.tools].map((tools) =>
    tools.length > 0 ? builtinSources(tools, limits) : undefined,
  );
  const trusted = { reach: 'internal', limits, keepSession: true } as const;
  const host = { id: 'host', kind: 'host', name: settings.hostName } as const;

  function expiredHost(channel: Channel): Source {
    const remedy = channel === 'chat' ? 'Reload to renew it.' : 'It is renewed when the user opens the assistant.';
    const error = new SourceError('source_unauthorized', `The authorization for ${host.name} has expired. ${remedy}`);
    return { ...host, address: '', resultChars: limits.resultChars, list: () => Promise.reject(error) };
  }

  function hostSource(visitor: Visitor, { chatId, channel, pageContext, onNotice }: SourceContext): Source | undefined {
    if (!visitor.hostServer) return undefined;
    if (visitor.hostServer === 'expired') return expiredHost(channel);
    const { url, token } = visitor.hostServer;
    const headers = () => ({ authorization: `Bearer ${token}` });
    return mcp.source({
      ...trusted,
      ...host,
      url,
      scope: visitorKey(visitor, token),
      unattended: channel !== 'chat',
      headers,
      chatId,
      pageContext,
      onNotice,
    });
  }

  function configuredSources(visitor: Visitor, { chatId, channel }: SourceContext): Source[] {
    return settings.servers
      .filter((server) => server.shared || server.tenants?.has(visitor.tenantId))
      .map(({ slug, name, url, headers }) =>
        mcp.source({
          ...trusted,
          id: `server:${slug}`,
          kind: 'server',
          name,
          url,
          prefix: slug,
          chatId,
          scope: visitorKey(visitor, slug),
          unattended: channel !== 'chat',
          headers: () => headers,
        }),
      );
  }

  return async (visitor, context) => {
    const pages = context.channel === 'chat' ? context.appPages : [];
    // A workflow step could use none of their tools, so apps are not even asked for them.
    const apps = context.channel === 'workflow' ? undefined : await appSources(visitor, pages);
    if (apps?.hasStrayPage) context.onNotice?.('client_tool_dropped', STRAY_PAGE);
    return [
      (context.channel === 'chat' ? inChat : unattended)?.(visitor, context.chatId),
      code.sourceFor(visitor, context.chatId),
      hostSource(visitor, context),
      ...configuredSources(visitor, context),
      ...(apps?.sources ?? []),
      context.pageTools?.length ? pageSource(context.pageTools, limits, apps?.slugs) : undefined,
    ]
      .filter((source) => source !== undefined)
      .filter(({ clientId }) => !visitor.onlyApp || clientId === visitor.onlyApp);
  };
}
