import { startMcpServer } from './mcp.ts';
import { startShop } from './shop.ts';

export const checkStock = {
  name: 'check_stock',
  description: 'Reads the stock.',
  annotations: { readOnlyHint: true },
  run: () => ({ units: 3 }),
};

export const reorder = { name: 'reorder', description: 'Orders more.', run: () => ({ ordered: true }) };

/** A shop whose development installations may reach loopback. The visitor is the owner of the tenant "default". */
export async function startPlatform({ mint = {}, ...options } = {}) {
  const shop = await startShop({ unsafeDevAppNetworks: ['127.0.0.0/8'], mint: { role: 'owner', ...mint }, ...options });
  const { host } = shop.turnpike;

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
    return { ...app, server: mcp, install, uninstall: (tenant = 'default') => host('DELETE', pathIn(tenant)) };
  }
  return { ...shop, addApp };
}
