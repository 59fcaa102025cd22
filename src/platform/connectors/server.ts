import { allowsServerTool } from '../../tools/capabilities.ts';
import type { RemoteServer } from '../../tools/mcp/index.ts';
import type { SourceTraits } from '../../tools/traits.ts';
import type { Credentials } from './connections.ts';
import { type Connector, OPERATOR, ruleNameOf } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import { CONNECTOR_REACH } from './oauth-client.ts';

export const CONNECTOR_TRAITS: SourceTraits = {
  kind: 'connector',
  offered: { chat: 'all', scheduled: 'all' },
  unasked: { scheduled: 'reads' },
  alwaysAllow: 'visitor',
  inPolicy: allowsServerTool,
  budget: 'searchable',
  results: 'third_party',
  thirdParty: true,
  relaysContent: true,
  remote: true,
};

export const CUSTOM_TRAITS: SourceTraits = { ...CONNECTOR_TRAITS, unreviewed: true };

/** How the MCP client treats any connector. It is sent neither the chat's id nor the page. */
export function connectorServer(
  { settings }: Dependencies,
  connector: Connector,
): Omit<RemoteServer, 'id' | 'scope' | 'headers' | 'keepSession'> {
  const { id, owner, name, url, keyHeader } = connector;
  return {
    ruleName: ruleNameOf(connector),
    traits: owner === OPERATOR ? CONNECTOR_TRAITS : CUSTOM_TRAITS,
    name,
    prefix: id,
    url,
    secretHeader: keyHeader,
    reach: CONNECTOR_REACH,
    limits: { ...settings.limits.host, ...settings.limits.connectors },
  };
}

export function headersFor({ keyHeader }: Connector, credentials: Credentials): Record<string, string> {
  if (credentials.kind === 'none') return {};
  if (credentials.kind === 'oauth') return { authorization: `Bearer ${credentials.accessToken}` };
  return keyHeader ? { [keyHeader]: credentials.key } : { authorization: `Bearer ${credentials.key}` };
}
