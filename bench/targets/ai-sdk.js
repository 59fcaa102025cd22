import { createMCPClient } from '@ai-sdk/mcp';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { stepCountIs, streamText } from 'ai';
import { EVENT_STREAM, frame } from '../lib/http.js';
import { startPeer } from '../lib/peer.js';

export const label = 'AI SDK, cached MCP client';
export const start = (mocks) => startPeer(import.meta.url, mocks);

/**
 * Tuned past what its docs show: each visitor's client and tools are kept for good, and deltas go straight to the
 * response, which costs less than the UI message stream.
 */
export function createHandler({ modelUrl, mcpUrl }) {
  const model = createOpenAICompatible({ name: 'bench', baseURL: modelUrl, includeUsage: true })('bench');
  const toolsByToken = new Map();

  async function connect(token) {
    const transport = { type: 'http', url: mcpUrl, headers: { authorization: `Bearer ${token}` } };
    return (await createMCPClient({ transport, protocolVersionDiscovery: false })).tools();
  }

  return async ({ prompt, mcpToken }, response) => {
    if (!toolsByToken.has(mcpToken)) toolsByToken.set(mcpToken, connect(mcpToken));
    const tools = await toolsByToken.get(mcpToken);
    const result = streamText({ model, prompt, tools, stopWhen: stepCountIs(30), telemetry: { isEnabled: false } });
    response.writeHead(200, EVENT_STREAM);
    for await (const delta of result.textStream) response.write(frame({ type: 'text-delta', delta }));
    response.end();
  };
}
