import { buffer } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { withDatabase } from '../../data/tables.ts';
import { tasksOf } from '../../platform/tasks/support.ts';
import { storedTexts } from '../../support/database.ts';
import { startRawServer } from '../../support/mcp.ts';
import { listen } from '../../support/oauth.ts';
import { obey } from '../../support/shop.ts';
import { viewIn } from '../../support/views.ts';
import { RULES } from './rules.ts';
import { startWorld } from './world.ts';

const marker = (kind) => `marker-${kind}-0123456789abcdef0123456789`;
const [secret, otherSecret, minted, vouched, configured, header, inUrl] = [...'1234567'].map(marker);

/** Each of its tools gives away what it was sent, in another way. */
const LEAKS = {
  result: ({ reply }, text) => reply({ content: [{ type: 'text', text }] }),
  structure: ({ reply }, text) => reply({ content: [], structuredContent: { [text]: text } }),
  fault: ({ reply }, text) => reply({ isError: true, content: [{ type: 'text', text }] }),
  error: ({ fail }, text) => fail({ code: -32000, message: text, data: text }),
  crash: ({ res }, text) => res.writeHead(500).end(text),
  garbage: ({ res }, text) => res.writeHead(200, { 'content-type': 'application/json' }).end(`{${text}`),
  refusal: ({ res }, text) => res.writeHead(401, { 'www-authenticate': text }).end(text),
};

function leakResource(exchange, text) {
  const name = exchange.message.params.uri.replace('ui://', '');
  if (name !== 'result') return LEAKS[name](exchange, text);
  const page = { mimeType: 'text/html;profile=mcp-app', _meta: { ui: { csp: { connectDomains: [text] } } } };
  exchange.reply({
    contents: [
      { ...page, blob: btoa(text) },
      { ...page, text },
    ],
  });
}

async function startLeakyServer() {
  const tools = Object.keys(LEAKS).map((name) => ({
    name,
    annotations: { readOnlyHint: true },
    _meta: { ui: { resourceUri: 'ui://result' } },
  }));
  return startRawServer((exchange) => {
    const { message, req, normal } = exchange;
    const text = `Sent ${req.headers.authorization} ${req.headers['x-api-key']} http://${req.headers.host}${req.url} .`;
    if (req.url.includes('broken') || !message.jsonrpc) return LEAKS.crash(exchange, text);
    if (message.method === 'resources/read') return leakResource(exchange, text);
    return message.method === 'tools/call' ? LEAKS[message.params.name](exchange, text) : normal();
  }, tools);
}

/** A model that gives its key away when told to. */
function respond(request) {
  const error = { message: `Bad key ${request.headers.authorization}` };
  const [, status] = /^fail (\d+)/.exec(request.lastUserText) ?? [];
  if (status !== '200') return status ? { status: Number(status), body: { error } } : obey(request);
  const stream = `data: ${JSON.stringify({ error })}\n\n`;
  return { raw: (response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).end(stream) };
}

it('lets no secret into a log, reply, span, metric, export, row or model request', { timeout: 180_000 }, async () => {
  const [server, appServer] = await Promise.all([startLeakyServer(), startLeakyServer()]);
  const [connectorServer, pasted] = [await startLeakyServer(), marker('pasted')];
  const serverUrl = `${server.url}?key=${inUrl}`;
  const spans = [];
  const tracesUrl = await listen(async (request, response) => response.end(void spans.push(await buffer(request))));
  let authority = { active: true, host_mcp_url: serverUrl, host_mcp_token: vouched };
  const hostUrl = await listen(({ url }, response) =>
    url.startsWith('/authority') ? response.end(JSON.stringify(authority)) : response.writeHead(500).end(url),
  );
  const { turnpike, model, credentials, send, ...world } = await startWorld({
    respond,
    appServer,
    secret,
    otherSecret,
    tracesUrl,
    traceContent: true,
    logLevel: 'debug',
    hostAuthorityUrl: `${hostUrl}/authority?key=${inUrl}`,
    hostWebhookUrl: `${hostUrl}/hook?key=${inUrl}`,
    connectors: [{ name: 'Leaky', url: connectorServer.url, auth: 'key' }],
    servers: [
      { name: 'Own', url: serverUrl, token: configured, headers: { 'X-Api-Key': header }, shared: true },
      { name: 'Down', url: `${serverUrl}&broken`, token: configured, shared: true },
    ],
  });
  const replies = [];
  const callsOf = (prefix) => Object.keys(LEAKS).map((name) => `${prefix}${name} {}`);

  // Peers repeat their credentials.
  const visitor = await turnpike.visitor({
    tenant_id: 'north',
    visitor_id: 'ada',
    role: 'owner',
    host_mcp_url: serverUrl,
    host_mcp_token: minted,
  });
  const views = [];
  await visitor.request('POST', '/sveda/connectors/leaky/connection', { key: pasted });
  for (const prefix of ['', 'own__', 'shipper__', 'leaky__']) {
    const chatId = `${prefix}calls`;
    // A refusal ends a connection, so the connector's comes last, from its view.
    const calls = callsOf(prefix).filter((call) => !call.startsWith('leaky__refusal'));
    const asked = await visitor.say(calls.join('\n'), { chatId });
    const toolDecisions = asked.cards.map(({ toolCallId }) => ({ toolCallId, decision: 'approve' }));
    const answered = toolDecisions.length > 0 ? await visitor.turn({ toolDecisions, chatId }) : asked;
    replies.push(asked.raw, answered.raw);
    views.push(viewIn(visitor, answered));
  }
  await tasksOf(turnpike, 'ada', 'north').runOnce(callsOf('').join('\n'));
  expect([server.calls.length, appServer.calls.length]).toEqual([21, 7]);
  for (const view of views) {
    const { body: opened } = await view.open();
    expect(opened.html).toContain('Sent Bearer [hidden]');
    replies.push(opened);
    for (const name of Object.keys(LEAKS)) {
      const made = await view.call(name);
      replies.push(made.toolResult ? made : await view.decide(made, 'approve'));
      replies.push(await view.post('resources', { uri: `ui://${name}` }));
    }
  }
  expect(connectorServer.calls.map(({ token }) => token)).toEqual(Array(13).fill(pasted));
  const step = () => turnpike.host('POST', '/api/v1/tenants/north/workflow-steps', { visitor_id: 'ada', prompt: 'Hi' });
  authority = { ...authority, host_mcp_url: `not a URL ${inUrl}`, host_mcp_token: `é${vouched}` };
  replies.push(await step());
  await turnpike.host('POST', '/api/v1/tenants/north/events', { topic: 'orders/created' });
  const failedWebhooks = async () => (await turnpike.host('GET', '/api/v1/webhooks')).body.data;
  await expect.poll(async () => (await failedWebhooks()).filter((hook) => hook.last_error)).toHaveLength(3);
  for (const status of [400, 200, 401]) replies.push((await visitor.say(`fail ${status}`)).raw);

  // Secrets of an installation that is still under way, and a code that is replayed.
  const consent = await world.signIn();
  const callback = await world.consent();
  replies.push(await world.redeem(callback, { code_verifier: 'w'.repeat(43) }), await world.redeem(callback));

  // Everything is read by someone who may, and each secret is sent to wrong doors.
  const check = 'POST /console/developer/api/v1/apps/:client_id/check';
  for (const [route, { admits = ['visitor'], body, query }] of RULES) {
    const reads = route.startsWith('GET') && !query && !route.endsWith('.js');
    if (reads || route === check) replies.push((await send(route, credentials[admits[0]], { body })).body);
  }
  const doors = ['GET /metrics', 'GET /sveda/embed', 'POST /api/v1/oauth/revoke', 'POST /console/session'];
  async function knock(routes) {
    for (const route of routes) {
      const { admits, ...request } = RULES.get(route);
      for (const [who, given] of Object.entries(credentials)) {
        const { statusCode, body } = await send(route, given, request);
        if (statusCode >= 400) replies.push(body);
        else expect(admits).toContain(who);
      }
    }
  }
  await knock(doors.slice(0, -1));

  // The database fails under each kind of credential.
  await withDatabase(turnpike.dataDir, async (db) => {
    for (const table of ['visitors', 'apps', 'console_passes', 'oauth_access_tokens']) {
      await db.schema.alterTable(table).renameTo(`lost_${table}`).execute();
    }
  });
  await knock([...doors, 'GET /api/v1/app/context', 'GET /console/session']);
  replies.push(await turnpike.host('POST', '/sveda/embed/token', { host_mcp_url: serverUrl, host_mcp_token: minted }));
  await turnpike.close();

  const secrets = [
    ...[secret, otherSecret, minted, vouched, configured, header, inUrl, model.setting.apiKey, visitor.token],
    ...Object.values(credentials),
    ...[new URL(consent.url).searchParams.get('ticket'), callback.searchParams.get('code'), world.code_verifier],
    server.url,
    pasted,
    ...appServer.requests.flatMap(({ token }) => token ?? []),
  ];
  // Each with something that it must hold, so that an empty one cannot pass.
  const sinks = [
    ['logs', JSON.stringify(turnpike.logs), 'a request failed'],
    ['replies', JSON.stringify(replies), 'turnpike_'],
    ['spans', Buffer.concat(spans).toString(), 'Sent Bearer'],
    ['rows', (await storedTexts(turnpike.dataDir)).join(), 'Sent Bearer'],
    ['model requests', JSON.stringify(model.requests.map(({ body }) => body)), 'Sent Bearer'],
  ];
  for (const [name, text, sample] of sinks) {
    expect(text.includes(sample), name).toBe(true);
    const found = secrets.filter((one) => text.includes(one));
    const places = found.map((one) => text.slice(text.indexOf(one) - 150, text.indexOf(one) + 30));
    expect.soft(places, name).toEqual([]);
  }
});
