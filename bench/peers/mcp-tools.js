import { createMCPClient } from '@ai-sdk/mcp';
import { headersFor } from '../lib/peer-kit.js';

/** The AI SDK's MCP client and its tools. A tuned one does not ask which protocol the server speaks. */
export async function connect(url, token, tuned) {
  const transport = { type: 'http', url, headers: headersFor(token) };
  const client = await createMCPClient({ transport, ...(tuned && { protocolVersionDiscovery: false }) });
  return { tools: await client.tools(), close: () => client.close() };
}
