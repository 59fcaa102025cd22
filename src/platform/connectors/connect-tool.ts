import { CONNECT_TOOL, type ConnectorView } from '../../protocol/connectors.ts';
import { BUILTIN, listBuiltins } from '../../tools/functions/source.ts';
import type { Source } from '../../tools/source.ts';
import type { JsonObject } from '../../util/json.ts';

const DESCRIPTION = `Shows the user a card for signing in to their own account at another service. Call it when their \
request needs a service that is not connected, or one that says to connect it again. Its tools are yours afterwards.`;

const TRAITS = { ...BUILTIN.traits, offered: { chat: 'all' }, results: 'trusted', inPolicy: () => true } as const;

/** The tool behind the Connect card. The browser signs in and then approves it, so all that it does is to check. */
export function connectSource(services: readonly ConnectorView[], resultChars: number): Source {
  const ids = (listed: readonly ConnectorView[]) => listed.map(({ id }) => id);
  const missing = ids(services.filter(({ connected }) => !connected));
  const serviceIn = (input: JsonObject) => services.find(({ id }) => id === input.service) as ConnectorView;
  const isReady = ({ connected, reconnect }: ConnectorView) => connected && !reconnect;

  return {
    ...BUILTIN,
    id: 'connect',
    traits: TRAITS,
    resultChars,
    async list() {
      const listing = listBuiltins([
        {
          name: CONNECT_TOOL,
          title: 'Connect a service',
          description: `${DESCRIPTION} Not connected: ${missing.join(', ') || 'none'}.`,
          inputSchema: {
            type: 'object',
            properties: { service: { type: 'string', enum: ids(services) } },
            required: ['service'],
          },
          readOnly: true,
          alwaysAsks: true,
        },
      ]);
      // Signing in changes the description, which must not void the card that waits for just that.
      return { ...listing, tools: listing.tools.map((tool) => ({ ...tool, digest: CONNECT_TOOL })) };
    },
    preview: async (_tool, input) => ({ details: [`Sign in to ${serviceIn(input).name} with your own account.`] }),
    async call(_tool, input) {
      const service = serviceIn(input);
      return isReady(service)
        ? { kind: 'ok', value: { connected: true, tools_start_with: `${service.id}__` } }
        : { kind: 'failed', error: `The user has not signed in to ${service.id}.` };
    },
  };
}
