import { once } from 'node:events';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createHostClient } from '../../src/sdk/host/index.ts';
import { checkStock, reorder } from '../support/apps.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { listen, SCOPES } from '../support/oauth.ts';
import { startService } from '../support/service.ts';
import { gate, getOrder, obey, refundOrder } from '../support/shop.ts';
import { HOST_KEY, startTurnpike } from '../support/turnpike.ts';

export const SECRET = 'a-secret-for-tests-0123456789abcdef';

/** Stored data names these. They are never dialled: each stands for a server that the stage starts. */
export const URLS = {
  host: 'http://127.0.0.1:1001/mcp',
  app: 'http://127.0.0.1:1002/mcp',
  appWebhook: 'http://127.0.0.1:1003/app',
  hostWebhook: 'http://127.0.0.1:1003/host',
  service: 'http://127.0.0.1:1009/mcp',
};

/**
 * The world around a deployment, at addresses that are the same in every run, so that data from one can be used in
 * another. Webhooks are refused until `hooks.status` changes. The model answers "Tell" in halves, with `pause` between.
 */
export async function startStage() {
  const hooks = { status: 503, received: [] };
  const stage = { pause: gate() };
  async function* halves() {
    yield 'First half. ';
    await stage.pause.opened;
    yield 'Second half.';
  }
  const [model, server, appServer, hooksUrl] = await Promise.all([
    startModel((request) => (request.lastUserText.startsWith('Tell') ? { text: halves() } : obey(request)), {
      name: 'stage',
    }),
    startMcpServer({ tools: [getOrder, refundOrder] }),
    startMcpServer({ tools: [checkStock, reorder, { name: 'wordy', description: 'Too long. '.repeat(60) }] }),
    listen(async (request, response) => {
      const raw = await buffer(request);
      hooks.received.push({ raw, body: JSON.parse(raw), headers: request.headers, path: request.url });
      response.writeHead(hooks.status).end();
    }),
  ]);
  const service = await startService({ url: URLS.service });
  const real = { 1009: service.realOrigin, 1001: server.url, 1002: appServer.url, 1003: hooksUrl };
  async function dial(_addresses, port) {
    const socket = connect(Number(new URL(real[port] ?? model.setting.baseUrl).port), '127.0.0.1');
    await once(socket, 'connect');
    return socket.on('error', () => {});
  }

  async function start(options = {}) {
    const turnpike = await startTurnpike({
      models: [model.setting],
      secret: SECRET,
      network: { dial },
      hostWebhookUrl: URLS.hostWebhook,
      customConnectors: true,
      unsafeDevAppNetworks: ['127.0.0.0/8'],
      oauth: { signInUrl: 'http://127.0.0.1/sign-in', scopes: SCOPES },
      limits: { webhooks: { retryMs: 600_000 } },
      ...options,
    });
    return { ...turnpike, service, client: createHostClient({ url: turnpike.url, hostKey: HOST_KEY }) };
  }
  return Object.assign(stage, { model, server, appServer, service, hooks, start });
}
