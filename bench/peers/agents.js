import { Agent, getAllMcpTools, MCPServerStreamableHttp, OpenAIProvider, Runner } from '@openai/agents';
import { connections, headersFor, streamDeltas } from '../lib/peer-kit.js';

export function createHandler({ model, mcpUrl, cached }) {
  const modelProvider = new OpenAIProvider({ baseURL: model.url, apiKey: 'unused', useResponses: false });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const withConnection = connections(cached, async (token) => {
    const server = new MCPServerStreamableHttp({
      name: token,
      url: mcpUrl,
      requestInit: { headers: headersFor(token) },
    });
    await server.connect();
    const tools = cached ? { tools: await getAllMcpTools([server]) } : { mcpServers: [server] };
    return { agent: new Agent({ name: 'Assistant', model: model.name, ...tools }), close: () => server.close() };
  });
  const textOf = ({ data }) => data?.type === 'output_text_delta' && data.delta;
  return ({ prompt, mcpToken }, response) =>
    withConnection(mcpToken, async ({ agent }) =>
      streamDeltas(response, await runner.run(agent, prompt, { stream: true, maxTurns: 30 }), textOf),
    );
}
