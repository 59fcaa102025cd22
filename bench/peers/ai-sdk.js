import { stepCountIs, streamText } from 'ai';
import { connections, sdkModel, streamDeltas } from '../lib/peer-kit.js';
import { connect } from './mcp-tools.js';

export async function createHandler({ model: mock, mcpUrl, cached }) {
  const model = await sdkModel(mock);
  const withConnection = connections(cached, (token) => connect(mcpUrl, token, cached));
  return ({ prompt, mcpToken }, response) =>
    withConnection(mcpToken, ({ tools }) => {
      const result = streamText({ model, prompt, tools, stopWhen: stepCountIs(30), telemetry: { isEnabled: false } });
      return streamDeltas(response, result.textStream);
    });
}
