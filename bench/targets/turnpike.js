import { randomBytes, randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { fetchEvents, fetchJson } from '../lib/http.js';
import { startProcess } from '../lib/process.js';

const COMMAND = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));

export const label = 'Turnpike';

/** The real command, told only its port, its key and its model. Every turn is a new chat, stored and audited. */
export async function start({ model, shop }, env = {}) {
  const hostKey = randomBytes(32).toString('hex');
  const server = await startProcess([COMMAND, 'serve'], {
    TURNPIKE_PORT: '0',
    TURNPIKE_HOST_API_KEY: hostKey,
    TURNPIKE_MODELS: 'compatible/bench',
    TURNPIKE_COMPATIBLE_BASE_URL: model.url,
    ...env,
  });
  const asHost = (method, path, body) => fetchJson(server.url + path, { method, token: hostKey, body });
  const stream = (token, body, onEvent) => fetchEvents(`${server.url}/sveda/stream`, { token, body }, onEvent);
  const senderFor = (token) => (content, onText) =>
    stream(token, { chatId: randomUUID(), messages: [{ id: randomUUID(), role: 'user', content }] }, (event) => {
      if (event.type === 'text.delta') onText(event.delta);
      else if (event.type === 'error' || event.type === 'notice') throw new Error(event.message);
    });
  return {
    ...server,
    asHost,
    stream,
    senderFor,
    async signIn(mcpToken) {
      const { token } = await asHost('POST', '/sveda/embed/token', {
        host_mcp_url: shop.url,
        host_mcp_token: mcpToken,
      });
      return senderFor(token);
    },
  };
}
