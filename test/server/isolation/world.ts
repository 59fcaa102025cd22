import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { browserAt, secretOf } from '../../platform/console/support.ts';
import { tasksOf } from '../../platform/tasks/support.ts';
import { checkStock, reorder } from '../../support/apps.ts';
import { startMcpServer } from '../../support/mcp.ts';
import { startOAuth } from '../../support/oauth.ts';
import { connect, startService } from '../../support/service.ts';
import { getOrder, refundOrder } from '../../support/shop.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { boardOf } from '../../support/views.ts';

const METRICS_TOKEN = 'the-metrics-token-0123456789abcdef';
/** It is in the visitor's chat, task and report, and in the developer's app. */
export const PRIVATE = 'classified';

const PLENTY = 100_000;

/** Starts a platform, and takes note of each route as Fastify registers it. */
async function startWatched(options) {
  const routes = [];
  let server;
  function watch({ fastify }) {
    server = fastify;
    fastify.addHook('onRoute', ({ method, url }) => {
      for (const one of [method].flat()) routes.push(`${one} ${url.replace(/\/$/, '')}`);
    });
  }
  subscribe('fastify.initialization', watch);
  const platform = await startOAuth(options).finally(() => unsubscribe('fastify.initialization', watch));
  return { ...platform, routes, inject: (request) => server.inject(request) };
}

/** A deployment with one object of every kind in the tenant "north", and one credential of every kind. */
export async function startWorld({ appServer = undefined, ...options } = {}) {
  const platform = await startWatched({
    metricsToken: METRICS_TOKEN,
    scripts: true,
    memory: true,
    hostTools: [getOrder, refundOrder, boardOf()],
    mint: { tenant_id: 'north', visitor_id: 'ada' },
    ...options,
    limits: { oauthRefusalsPerMinute: PLENTY, console: { signInsPerMinute: PLENTY } },
  });
  const { turnpike, visitor, client, app } = platform;
  const { url } = appServer ?? (await startMcpServer({ tools: [checkStock, reorder] }));
  const development = { mcp_url: `${url}?${PRIVATE}`, webhook_url: url, app_url: 'http://127.0.0.1/page' };
  await client.apps.update(app.client_id, {
    developer_id: 'developer',
    test_tenant_id: 'north',
    status: 'draft',
    development,
  });
  const tokens = await platform.install();
  const service = await startService();
  const connector = { name: 'Notes', url: service.url, client_id: 'ours', client_secret: 'the-secret-of-a-connector' };
  await turnpike.host('POST', '/api/v1/connectors', connector);
  await connect(visitor, 'notes', PRIVATE);

  const { cards } = await visitor.say(`${PRIVATE}\nrefund_order {"order":7}`);
  await visitor.decide(cards[0], 'always_allow');
  await visitor.request('POST', '/sveda/content-reports', { reason: PRIVATE });
  const [note] = (await visitor.say(`remember {"note":"${PRIVATE}"}`)).cards;
  await visitor.decide(note);
  const showing = `run_script ${JSON.stringify({ code: `show.file('a.txt', '${PRIVATE}')` })}`;
  const [artifact] = (await visitor.say(showing)).all('artifact');
  const [board] = (await visitor.say(`show_board {"note":"${PRIVATE}"}`)).results;
  const run = await tasksOf(turnpike, 'ada', 'north').runOnce(PRIVATE);
  const [grant] = (await visitor.request('GET', '/sveda/grants')).body.grants;

  await client.knowledge.put('guide', { title: 'Guide', text: 'For everyone.' });
  await client.tenant('north').knowledge.put('guide', { title: 'Guide', text: PRIVATE });

  const linkFor = async (id) => secretOf((await client.developer(id).consoleLink()).url);
  async function signIn(body) {
    const browser = browserAt(turnpike.url);
    await browser.send('POST', '/session', body);
    return { ...browser, session: browser.cookie().split('=')[1] };
  }
  const operator = await signIn({ host_key: HOST_KEY });
  const developer = await signIn({ link: await linkFor('developer') });
  const rival = await signIn({ link: await linkFor('rival') });
  const { body: rivalApp } = await rival.developer('POST', '/apps', { name: 'Rival' });
  const playground = async (who, { client_id }) =>
    (await who.developer('POST', `/apps/${client_id}/playground-token`)).body.token;
  const revoked = await turnpike.visitor({ tenant_id: 'north', visitor_id: 'former' });
  await turnpike.host('POST', '/api/v1/tenants/north/visitors/former/revoke');

  const credentials = {
    'host key': HOST_KEY,
    'metrics token': METRICS_TOKEN,
    visitor: visitor.token,
    colleague: (await turnpike.visitor({ tenant_id: 'north', visitor_id: 'bob', role: 'owner' })).token,
    'namesake in another tenant': (await turnpike.visitor({ tenant_id: 'south', visitor_id: 'ada', role: 'owner' }))
      .token,
    'revoked visitor': revoked.token,
    'client secret': app.client_secret,
    "rival's client secret": rivalApp.client_secret,
    'webhook secret': app.webhook_secret,
    'access token': tokens.access_token,
    'refresh token': tokens.refresh_token,
    'page token': (await visitor.request('POST', `/sveda/apps/${app.client_id}/session-token`)).body.token,
    "connector's client secret": connector.client_secret,
    "connection's access token": service.grants[0].access,
    "connection's refresh token": service.grants[0].refresh[0],
    'console link': await linkFor('developer'),
    operator: operator.session,
    developer: developer.session,
    rival: rival.session,
    "developer's playground": await playground(developer, app),
    "rival's playground": await playground(rival, rivalApp),
  };
  const ids = {
    tenant: 'north',
    visitor_id: 'ada',
    chatId: 'chat',
    chat_id: 'chat',
    messageId: (await visitor.history()).messages[1].id,
    results: artifact?.id,
    client_id: app.client_id,
    connectors: 'notes',
    connector: 'notes',
    developer_id: 'developer',
    tasks: run.task_id,
    run: run.id,
    grants: grant.id,
    notes: note?.toolCallId,
    knowledge: 'guide',
    artifacts: artifact?.id,
    views: board.view?.id,
    webhooks: 'hook_none',
    questionId: 'question_none',
  };

  /** A route's path, for these objects. An `:id` is named by what stands before it. */
  const pathOf = (route, changes = {}) =>
    route
      .split(' ')[1]
      .replace(/(\w+)\/:(\w+)/g, (_, kind, name) => `${kind}/${{ ...ids, ...changes }[name === 'id' ? kind : name]}`);

  /** Sends a secret in every place where some route looks for one. */
  function send(route, secret, { body = {}, query = {}, ids: changes = {} } = {}) {
    const [method] = route.split(' ');
    const given = (part) => (typeof part === 'function' ? part(secret || 'nothing', ids) : part);
    const hasBody = method !== 'GET' && method !== 'HEAD';
    const places = {
      authorization: `Bearer ${secret}`,
      cookie: `turnpike_console=${secret}`,
      'x-sveda-host-key': secret,
      'x-sveda-embed-token': secret,
    };
    return platform.inject({
      method,
      url: pathOf(route, changes),
      query: given(query),
      payload: hasBody ? given(body) : undefined,
      headers: { ...(secret && places), ...(hasBody && { 'content-type': 'application/json' }) },
    });
  }
  return { ...platform, credentials, send };
}
