import { randomUUID } from 'node:crypto';
import { pipeline } from 'node:stream/promises';
import { createOpenAI } from '@ai-sdk/openai-v3';
import { BuiltInAgent, CopilotRuntime, createCopilotRuntimeHandler } from '@copilotkit/runtime/v2';
import { EVENT_STREAM } from '../lib/http.js';
import { headersFor } from '../lib/peer-kit.js';
import { connect } from './mcp-tools.js';

/** Its runtime is the server, so the answer comes in its own format, AG-UI. It is built on version 6 of the AI SDK. */
export function createHandler({ model: mock, mcpUrl, cached }) {
  const model = createOpenAI({ baseURL: mock.url, apiKey: 'unused' }).chat(mock.name);
  const kept = new Map();

  function toolSettings(token) {
    const options = { requestInit: { headers: headersFor(token) } };
    if (!cached) return { mcpServers: [{ type: 'http', url: mcpUrl, options }] };
    if (!kept.has(token)) kept.set(token, connect(mcpUrl, token, true));
    return { mcpClients: [{ tools: async () => (await kept.get(token)).tools }] };
  }

  const agents = ({ request }) => ({
    default: new BuiltInAgent({ model, maxSteps: 30, ...toolSettings(request.headers.get('x-mcp-token')) }),
  });
  const handle = createCopilotRuntimeHandler({
    runtime: new CopilotRuntime({ agents, threads: { access: 'open' } }),
    basePath: '/',
  });

  return async ({ prompt, mcpToken }, response) => {
    const id = randomUUID();
    const messages = [{ id, role: 'user', content: prompt }];
    const request = new Request('http://127.0.0.1/agent/default/run', {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-mcp-token': mcpToken },
      body: JSON.stringify({
        threadId: id,
        runId: id,
        messages,
        tools: [],
        context: [],
        state: {},
        forwardedProps: {},
      }),
    });
    const { status, body } = await handle(request);
    await pipeline(body, response.writeHead(status, EVENT_STREAM));
  };
}
