import { randomUUID } from 'node:crypto';
import { startMcpServer } from '../mocks/mcp.js';
import { toolsFor } from '../mocks/tools.js';
import { start } from '../targets/turnpike.js';
import { fetchEvents } from './http.js';
import { load } from './measure.js';
import { textTo } from './peer.js';
import { SHOP_TOOLS, startMocks, verifiedTurn } from './stage.js';

export const OWNER = 'mcp-token-of-the-regular';

/** Brings a chat with it, as a client of the AI SDK may. */
export function importChat({ url, token, size }, id) {
  const message = (text, index) => ({
    id: randomUUID(),
    role: index % 2 ? 'assistant' : 'user',
    parts: [{ type: 'text', text }],
  });
  const earlier = Array.from({ length: size.messages }, (_, index) => `Message ${index} is about an order of shirts.`);
  const send = (text, onText) =>
    fetchEvents(
      `${url}/chat/ai-sdk`,
      { token, body: { id, messages: [...earlier, text].map(message) } },
      textTo(onText),
    );
  return verifiedTurn(send, { owner: OWNER });
}

/** A Turnpike filled through its own routes. Its regular visitor has all the chats, of which `long` is the longest. */
export async function startDeployment(keep, size) {
  const mocks = await startMocks(keep);
  const turnpike = await keep(start(mocks));
  const repeat = (turns, turn) => load({ turn }, { turns });

  const { client_id } = await turnpike.asHost('POST', '/api/v1/apps', { name: 'Parcels' });
  let tenants = 0;
  await repeat(size.tenants, async () => {
    const tenant_id = `shop-${tenants++}`;
    await turnpike.mint(tenant_id, { tenant_id });
    await turnpike.asHost('PUT', `/api/v1/tenants/${tenant_id}/installations/${client_id}`, { env: 'development' });
  });

  const token = await turnpike.mint(OWNER, { visitor_id: 'regular' });
  for (let chat = 0; chat < size.chats; chat++) await verifiedTurn(turnpike.senderFor(token), { owner: OWNER });
  const deployment = { ...turnpike, size, client_id, token };
  await importChat(deployment, 'long');

  const visitorOf = (server) => turnpike.mint(OWNER, { host_mcp_url: server.url });
  const pinned = { ...SHOP_TOOLS[0], _meta: { 'ai.sveda/alwaysLoaded': true } };
  const nouns = Array.from({ length: size.tools / 5 }, (_, index) => `record${index}`);
  const manyTools = await keep(startMcpServer([pinned, ...toolsFor(nouns)]));
  const longResults = Object.assign(await keep(startMcpServer(SHOP_TOOLS)), { lines: size.resultBytes / 70 });
  return { ...deployment, withManyTools: () => visitorOf(manyTools), withLongResults: () => visitorOf(longResults) };
}
