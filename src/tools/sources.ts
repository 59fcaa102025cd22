import type { Settings } from '../config/settings.ts';
import { type Visitor, visitorKey } from '../identity/visitor.ts';
import type { McpClient, RemoteServer } from '../mcp/index.ts';
import { builtinSources } from './builtin.ts';
import { type PageTool, pageSource } from './page.ts';
import { type Source, SourceError } from './source.ts';

interface Occasion extends Pick<RemoteServer, 'pageContext' | 'onNotice'> {
  chatId: string;
  pageTools?: PageTool[];
}

/** A visitor's sources for one turn, the most trusted first. */
export type SourcesFor = (visitor: Visitor, occasion: Occasion) => Promise<Source[]>;

interface Dependencies {
  settings: Settings;
  mcp: McpClient;
  appSources(visitor: Visitor): Promise<Source[]>;
}

export function createSources({ settings, mcp, appSources }: Dependencies): SourcesFor {
  const limits = settings.limits.host;
  const builtins = settings.tools.length > 0 ? builtinSources(settings.tools, limits) : undefined;
  const trusted = { reach: 'internal', limits, keepSession: true } as const;
  const host = { id: 'host', kind: 'host', name: settings.hostName } as const;

  const expiredHost: Source = {
    ...host,
    address: '',
    resultChars: limits.resultChars,
    async list() {
      throw new SourceError(
        'source_unauthorized',
        `The authorization for ${host.name} has expired. Reload to renew it.`,
      );
    },
  };

  function hostSource(visitor: Visitor, { chatId, pageContext, onNotice }: Occasion): Source | undefined {
    if (!visitor.hostServer) return undefined;
    if (visitor.hostServer === 'expired') return expiredHost;
    const { url, token } = visitor.hostServer;
    const headers = () => ({ authorization: `Bearer ${token}` });
    return mcp.source({
      ...trusted,
      ...host,
      url,
      scope: visitorKey(visitor, token),
      headers,
      chatId,
      pageContext,
      onNotice,
    });
  }

  function configuredSources(visitor: Visitor, { chatId }: Occasion): Source[] {
    return settings.servers
      .filter((server) => server.shared || server.tenants?.has(visitor.tenantId))
      .map(({ slug, name, url, headers }) =>
        mcp.source({
          ...trusted,
          ...{ id: `server:${slug}`, kind: 'server', name, url, prefix: slug, chatId },
          scope: visitorKey(visitor, slug),
          headers: () => headers,
        }),
      );
  }

  return async (visitor, occasion) =>
    [
      builtins?.(visitor, occasion.chatId),
      hostSource(visitor, occasion),
      ...configuredSources(visitor, occasion),
      ...(await appSources(visitor)),
      occasion.pageTools?.length ? pageSource(occasion.pageTools, limits) : undefined,
    ].filter((source) => source !== undefined);
}
