import { onTestFinished, vi } from 'vitest';
import { createHostClient } from '../../src/sdk/host/index.ts';
import { startMcpServer } from './mcp.ts';
import { startShop } from './shop.ts';
import { HOST_KEY } from './turnpike.ts';

export const checkStock = {
  name: 'check_stock',
  description: 'Reads the stock.',
  annotations: { readOnlyHint: true },
  run: () => ({ units: 3 }),
};

export const reorder = { name: 'reorder', description: 'Orders more.', run: () => ({ ordered: true }) };

/**
 * A shop whose development installations may reach loopback. The visitor is the owner of the tenant "default", and
 * `client` is `turnpike/host`.
 */
export async function startPlatform({ mint = {}, ...options } = {}) {
  const shop = await startShop({ unsafeDevAppNetworks: ['127.0.0.0/8'], mint: { role: 'owner', ...mint }, ...options });
  const { host, url } = shop.turnpike;
  const client = createHostClient({ url, hostKey: HOST_KEY });

  /** Registers an app and installs it. Without `server`, it gets one on the official SDK with `tools`. */
  async function addApp(
    name,
    { tools = [checkStock, reorder], sdk = 'v2', server = undefined, tenants = ['default'] } = {},
  ) {
    const mcp = server ?? (await startMcpServer({ tools, sdk }));
    const { body: app } = await host('POST', '/api/v1/apps', { name, development: { mcp_url: mcp.url } });
    const pathIn = (tenant) => `/api/v1/tenants/${tenant}/installations/${app.client_id}`;
    const install = async (tenant = 'default') => (await host('PUT', pathIn(tenant), { env: 'development' })).body;
    for (const tenant of tenants) await install(tenant);
    const uninstall = (tenant = 'default') => host('DELETE', pathIn(tenant));
    const findings = async () => (await client.apps.findings(app.client_id)).data;
    return { ...app, server: mcp, install, uninstall, findings };
  }

  /** Gives Always allow to tools that need no arguments, in a chat of its own. */
  async function allowAlways(...tools) {
    const elsewhere = { chatId: `allow ${tools.join()}` };
    const { cards } = await shop.visitor.say(tools.map((tool) => `${tool} {}`).join('\n'), elsewhere);
    if (cards.length !== tools.length) throw new Error(`Not all of ${tools} asked.`);
    const toolDecisions = cards.map(({ toolCallId }) => ({ toolCallId, decision: 'always_allow' }));
    await shop.visitor.turn({ toolDecisions, ...elsewhere });
  }
  return { ...shop, client, addApp, allowAlways };
}

/** Stops this process's date until the test ends, and returns a function that moves it on. Timers stay real. */
export function stopClock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  return (ms) => void vi.setSystemTime(Date.now() + ms);
}
