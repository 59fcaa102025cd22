import { json } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { startPlatform } from '../support/apps.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { listen } from '../support/oauth.ts';
import { startProxy } from '../support/proxy.ts';
import { getOrder, obey } from '../support/shop.ts';
import { PUBLIC_ADDRESS, startInternet } from '../support/tls.ts';
import { startTurnpike } from '../support/turnpike.ts';

it('carries the requests to models, MCP servers, embeddings and the collector', async () => {
  const internet = await startInternet();
  const proxy = await startProxy(internet);
  const model = await startModel(obey, { wire: 'anthropic' });
  const filler = Array.from({ length: 60 }, (_, index) => ({ name: `report_${index}` }));
  const server = await startMcpServer({ tools: [getOrder, ...filler] });
  const paths = new Set();
  const others = await listen(async (request, response) => {
    paths.add(request.url);
    const { input = [] } = await json(request);
    response.end(JSON.stringify({ data: input.map(() => ({ embedding: [1] })) }));
  });
  const at = (name, url) => internet.publish(url, `${name}.apps.example`);
  const plainUrl = server.url.replace('127.0.0.1', 'mcp.example');
  const turnpike = await startTurnpike({
    env: { https_proxy: proxy.url, http_proxy: proxy.url },
    network: internet.network,
    models: [{ ...model.setting, baseUrl: at('model', model.setting.baseUrl) }],
    embeddingModel: { id: 'compatible/small', baseUrl: at('embed', others), timeoutMs: 20_000 },
    tracesUrl: at('traces', others),
    servers: [{ name: 'Orders', url: plainUrl, shared: true }],
  });
  expect((await (await turnpike.visitor()).say('search_agent_tools {"query":"order"}')).text).toBe('Done.');
  await turnpike.close();

  const secured = ['model', 'embed', 'traces'].map((name) => `${name}.apps.example:443`);
  expect(new Set(proxy.tunnels)).toEqual(new Set([...secured, new URL(plainUrl).host]));
  expect(new Set(internet.dialled)).toEqual(new Set(['proxy']));
  expect(paths).toEqual(new Set(['/v1/embeddings', '/v1/traces']));
});

it("carries an app's webhook to its judged address, and none to a private one", async () => {
  const internet = await startInternet();
  const proxy = await startProxy(internet);
  const { client, turnpike } = await startPlatform({ env: { https_proxy: proxy.url }, network: internet.network });
  const paths = [];
  const url = await listen((request, response) => response.end(String(paths.push(request.url))));
  for (const name of ['open', 'inner']) {
    const production = { webhook_url: internet.publish(`${url}/${name}`, `${name}.apps.example`) };
    const app = await client.apps.create({ name, scopes: ['READ_ORDERS'], production });
    await client.tenant('north').install(app.client_id);
  }
  internet.dns.set('inner.apps.example', ['10.0.0.7']);
  await client.tenant('north').postEvent({ topic: 'orders/created' });

  const undelivered = async () => (await turnpike.host('GET', '/api/v1/webhooks')).body.data.map(JSON.stringify);
  await expect.poll(undelivered).toEqual([expect.stringContaining('private')]);
  expect([paths, proxy.tunnels]).toEqual([['/open'], [`${PUBLIC_ADDRESS}:443`]]);
});
