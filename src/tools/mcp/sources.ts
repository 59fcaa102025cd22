import { visitorKey } from '../../protocol/visitor.ts';
import type { Settings } from '../../server/config/settings.ts';
import { allowsServerTool } from '../capabilities.ts';
import { type Source, SourceError } from '../source.ts';
import type { SourceProvider } from '../sources.ts';
import { type Channel, READS_EVERYWHERE, type SourceTraits } from '../traits.ts';
import type { McpClient } from './index.ts';

export const CONFIGURED_SERVER_TRAITS: SourceTraits = {
  kind: 'server',
  offered: { chat: 'all', scheduled: 'all', workflow: 'reads' },
  unasked: READS_EVERYWHERE,
  alwaysAllow: 'visitor',
  inPolicy: allowsServerTool,
  results: 'third_party',
  budget: 'searchable',
  remote: true,
};

export const HOST_TRAITS: SourceTraits = {
  ...CONFIGURED_SERVER_TRAITS,
  kind: 'host',
  // A policy may use the host's own names. Any other server could choose a name that passes.
  inPolicy: (tool, capabilities) =>
    allowsServerTool(tool, capabilities) || allowsServerTool({ ...tool, name: tool.originalName }, capabilities),
  results: 'unvetted',
  joinsTraces: true,
};

/** Stands in for a source of the host's once the visitor's token for it has expired. */
export function expiredSource(source: Pick<Source, 'id' | 'ruleName' | 'traits' | 'name'>, channel: Channel): Source {
  const remedy = channel === 'chat' ? 'Reload to renew it.' : 'It is renewed when the user opens the assistant.';
  const error = new SourceError('source_unauthorized', `The authorization for ${source.name} has expired. ${remedy}`);
  return { ...source, address: '', resultChars: 0, list: () => Promise.reject(error) };
}

/** The MCP server that the host attached when it minted the visitor's token. */
export function hostServerProvider(mcp: McpClient, { hostName, limits }: Settings): SourceProvider {
  const host = { id: 'host', ruleName: 'host', traits: HOST_TRAITS, name: hostName };

  return (visitor, { chatId, channel, pageContext, onNotice }) => {
    if (!visitor.hostServer) return [];
    if (visitor.hostServer === 'expired') return [expiredSource(host, channel)];
    const { url, token } = visitor.hostServer;
    return [
      mcp.source({
        ...host,
        url,
        reach: 'internal',
        limits: limits.host,
        keepSession: true,
        scope: visitorKey(visitor, token),
        unattended: channel !== 'chat',
        headers: () => ({ authorization: `Bearer ${token}` }),
        chatId,
        pageContext,
        onNotice,
      }),
    ];
  };
}

/** The MCP servers in the operator's `servers` setting. */
export function configuredServerProvider(mcp: McpClient, { servers, limits }: Settings): SourceProvider {
  return (visitor, { chatId, channel }) =>
    servers
      .filter((server) => server.shared || server.tenants?.has(visitor.tenantId))
      .map(({ slug, name, url, headers }) =>
        mcp.source({
          id: `server:${slug}`,
          ruleName: `server:${slug}`,
          traits: CONFIGURED_SERVER_TRAITS,
          name,
          prefix: slug,
          url,
          reach: 'internal',
          limits: limits.host,
          keepSession: true,
          scope: visitorKey(visitor, slug),
          unattended: channel !== 'chat',
          headers: () => headers,
          chatId,
        }),
      );
}
