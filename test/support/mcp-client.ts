import { onTestFinished } from 'vitest';
import { createEgress } from '../../src/infra/egress/index.ts';
import { limitsSchema } from '../../src/infra/limits.ts';
import { createMcpClient, type RemoteServer } from '../../src/tools/mcp/index.ts';
import { HOST_TRAITS } from '../../src/tools/mcp/sources.ts';
import type { CallContext } from '../../src/tools/source.ts';

type Overrides = Partial<Omit<RemoteServer, 'limits'>> & { limits?: Partial<RemoteServer['limits']>; token?: string };

/** The real MCP client behind the real egress guard, closed when the test ends. */
export function startMcpClient({ cacheBytes = 1_000_000 } = {}) {
  const logs: Record<string, unknown>[] = [];
  const record = (fields, message) => void logs.push({ ...fields, message });
  const egress = createEgress({ devNetworks: [] });
  const client = createMcpClient({
    egress,
    cacheBytes,
    log: { debug: record, info: record, warn: record, error: record },
  });
  onTestFinished(async () => {
    await client.close();
    await egress.close();
  });

  /** One turn's source for a server. */
  function sourceFor({ url }: { url: string }, { limits, token = 'token-of-ann', ...overrides }: Overrides = {}) {
    const source = client.source({
      id: 'host',
      ruleName: 'host',
      traits: HOST_TRAITS,
      name: 'The shop',
      url,
      reach: 'internal',
      limits: { ...limitsSchema.parse({}).host, ...limits },
      scope: 'ann',
      keepSession: true,
      headers: () => ({ Authorization: `Bearer ${token}` }),
      ...overrides,
    });
    const list = (options = {}) => source.list({ signal: new AbortController().signal, ...options });
    return {
      list,
      names: async (options = {}) => (await list(options)).tools.map((tool) => tool.originalName).sort(),
      async call(name: string, input = {}, context: Partial<CallContext> = {}) {
        const tool = (await list()).tools.find((listed) => listed.originalName === name);
        return source.call(tool, input, { callId: 'call_1', onProgress() {}, ...context });
      },
    };
  }

  return { client, logs, sourceFor };
}

export const methodsOf = ({ requests }: { requests: { method: string }[] }) => requests.map(({ method }) => method);
