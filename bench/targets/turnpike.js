import { randomBytes, randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { fetchEvents, fetchJson } from '../lib/http.js';
import { startProcess } from '../lib/process.js';

export const COMMAND = fileURLToPath(new URL('../../dist/command/turnpike.js', import.meta.url));

const MODEL_SETTINGS = {
  compatible: (url) => ({ TURNPIKE_COMPATIBLE_BASE_URL: url }),
  anthropic: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'unused' }),
  openai: (url) => ({ OPENAI_BASE_URL: url, OPENAI_API_KEY: 'unused' }),
  google: (url) => ({ GEMINI_BASE_URL: url, GEMINI_API_KEY: 'unused' }),
};

export const newChat = (content) => ({ chatId: randomUUID(), messages: [{ id: randomUUID(), role: 'user', content }] });

const nativeTextTo = (onText) => (event) => {
  if (event.type === 'text.delta') onText(event.delta);
  else if (event.type === 'error' || event.type === 'notice') throw new Error(event.message);
};

/** The real command, told only its port, its key and its model. Every turn is a new chat, stored and audited. */
export async function start({ model, shop }, env = {}, settings = undefined) {
  const hostKey = env.TURNPIKE_HOST_API_KEY ?? randomBytes(32).toString('hex');
  const server = await startProcess(
    [COMMAND, 'serve'],
    {
      TURNPIKE_PORT: '0',
      TURNPIKE_HOST_API_KEY: hostKey,
      TURNPIKE_MODELS: `${model.provider}/${model.name}`,
      ...MODEL_SETTINGS[model.provider](model.url),
      ...env,
    },
    settings,
  );
  const asHost = (method, path, body) => fetchJson(server.url + path, { method, token: hostKey, body });
  const stream = (token, body, onEvent) => fetchEvents(`${server.url}/sveda/stream`, { token, body }, onEvent);
  const senderFor = (token, more) => (content, onText) =>
    stream(token, { ...newChat(content), ...more }, nativeTextTo(onText));
  /** Asks for a write. Resolves to the function that approves its card and reads the answer. */
  async function untilCard(token, content, body = newChat(content)) {
    const toolDecisions = [];
    await stream(token, body, ({ type, toolCallId }) => {
      if (type === 'tool.call') toolDecisions.push({ toolCallId, decision: 'approve' });
    });
    return (onText) => stream(token, { chatId: body.chatId, toolDecisions }, nativeTextTo(onText));
  }
  const mint = async (mcpToken, claims) =>
    (await asHost('POST', '/sveda/embed/token', { host_mcp_url: shop.url, host_mcp_token: mcpToken, ...claims })).token;
  return {
    ...server,
    hostKey,
    asHost,
    stream,
    senderFor,
    untilCard,
    mint,
    signIn: async (mcpToken) => senderFor(await mint(mcpToken)),
  };
}
