import { fetchEvents, fetchJson, textStream } from '../lib/http.js';

/** The least that a Node program must do for the turn: node:http, undici and an SSE parser. */
export function createHandler({ model, mcpUrl }) {
  const toolsByToken = new Map();
  const rpc = async (token, method, params) =>
    (await fetchJson(mcpUrl, { token, body: { jsonrpc: '2.0', id: 1, method, params } })).result;

  async function listTools(token) {
    const { tools } = await rpc(token, 'tools/list', {});
    const encode = ({ name, description, inputSchema: parameters }) => ({ name, description, parameters });
    return JSON.stringify(tools.map((tool) => ({ type: 'function', function: encode(tool) })));
  }

  function askModel(messages, tools, onDelta) {
    const body = `{"model":"bench","stream":true,"messages":${JSON.stringify(messages)},"tools":${tools}}`;
    return fetchEvents(
      `${model.url}/chat/completions`,
      { body },
      ({ choices }) => choices[0] && onDelta(choices[0].delta),
    );
  }

  return async ({ prompt, mcpToken }, response) => {
    if (!toolsByToken.has(mcpToken)) toolsByToken.set(mcpToken, listTools(mcpToken));
    const tools = await toolsByToken.get(mcpToken);
    const messages = [{ role: 'user', content: prompt }];
    const text = textStream(response);

    let call;
    await askModel(messages, tools, ({ tool_calls: [piece] = [] }) => {
      if (!call) call = piece;
      else if (piece) call.function.arguments += piece.function.arguments;
    });
    const params = { name: call.function.name, arguments: JSON.parse(call.function.arguments) };
    const { content } = await rpc(mcpToken, 'tools/call', params);
    messages.push(
      { role: 'assistant', tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: content[0].text },
    );

    await askModel(messages, tools, ({ content: delta }) => text.write(delta));
    text.end();
  };
}
