import { randomUUID } from 'node:crypto';
import { Agent } from '@mastra/core/agent';
import { MCPClient } from '@mastra/mcp';
import { connections, headersFor, sdkModel, streamDeltas } from '../lib/peer-kit.js';

// Each of its clients listens for the process's signals.
process.setMaxListeners(0);

export async function createHandler({ model, mcpUrl, cached }) {
  const agent = new Agent({ id: 'assistant', name: 'Assistant', instructions: 'Help.', model: await sdkModel(model) });
  const withConnection = connections(cached, async (token) => {
    // Under this load, its own three seconds are too few.
    const shop = { url: new URL(mcpUrl), connectTimeout: 60_000, requestInit: { headers: headersFor(token) } };
    const client = new MCPClient({ id: randomUUID(), servers: { shop } });
    return { toolsets: await client.listToolsets(), close: () => client.disconnect() };
  });
  return ({ prompt, mcpToken }, response) =>
    withConnection(mcpToken, async ({ toolsets }) =>
      streamDeltas(response, (await agent.stream(prompt, { toolsets, maxSteps: 30 })).textStream),
    );
}
