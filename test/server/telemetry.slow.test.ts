import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { describe, expect, it } from 'vitest';
import { defineTool } from '../../src/index.ts';
import { checkStock, startPlatform } from '../support/apps.ts';
import { startMcpServer, startRawServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { listen } from '../support/oauth.ts';
import { getOrder, obey, startShop } from '../support/shop.ts';
import { HOST_KEY, spawnTurnpike, temporaryFolder } from '../support/turnpike.ts';

const metricsToken = 'a-token-for-metrics-0123456789abcdef';
const [TRACE, CALLER] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
const traced = { traceparent: `00-${TRACE}-${CALLER}-01`, baggage: 'user=ada' };

const scrape = ({ url }, token) => fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });

async function startTraced(options = {}) {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const spans = () => exporter.getFinishedSpans();
  const named = (name) => spans().findLast((span) => span.name === name);
  const written = () =>
    JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]));
  return { ...(await startPlatform({ tracerProvider, ...options })), spans, named, written };
}

describe('metrics', () => {
  it('do not exist by default, and need their own token', async () => {
    const { turnpike, visitor } = await startShop();
    expect((await scrape(turnpike, HOST_KEY)).status).toBe(404);
    await turnpike.restart({ metricsToken });
    for (const token of ['', HOST_KEY, visitor.token]) expect((await scrape(turnpike, token)).status).toBe(401);
  });

  it('count turns, models, calls, tokens and requests, under labels that no outsider chooses', async () => {
    const { turnpike, addApp, allowAlways, model } = await startPlatform({ metricsToken });
    const app = await addApp('Warehouse');
    await allowAlways('warehouse__check_stock');
    await turnpike.host('GET', '/api/v1/tenants/outsider');
    await turnpike.host('GET', '/outsider');
    const [{ prompt_tokens }] = (await turnpike.host('GET', '/api/v1/tenants/default/usage')).body.data;

    const text = await (await scrape(turnpike, metricsToken)).text();
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        'turnpike_turn_duration_seconds_count{channel="chat",outcome="ok"} 2',
        `turnpike_model_request_duration_seconds_count{model="${model.setting.id}",outcome="ok"} 2`,
        'turnpike_source_request_duration_seconds_count{source="app",outcome="ok"} 1',
        `turnpike_tokens_total{type="input"} ${prompt_tokens}`,
        'turnpike_http_request_duration_seconds_count{method="POST",route="/sveda/stream",status="200"} 2',
        'turnpike_http_request_duration_seconds_count{method="other",route="other",status="404"} 1',
        ...['turnpike_turns_running 0', 'turnpike_runs_queued 0', 'turnpike_webhooks_pending 0'],
      ]),
    );
    for (const word of ['outsider', 'default', app.client_id, 'check_stock']) expect(text).not.toContain(word);
  });
});

describe('spans', () => {
  it("continue the caller's trace, through the model and on to the host's server", async () => {
    const metas = [];
    const server = await startRawServer(({ message, normal }) => {
      if (message.method === 'tools/call') metas.push(message.params._meta);
      return normal();
    });
    const { turnpike, model, spans, named } = await startTraced();
    const { calls, end } = await (await turnpike.visitor({ server })).turn({ prompt: 'lookup {}' }, traced);

    const name = model.setting.id.replace('compatible/', '');
    const [turn, chat, call] = ['invoke_agent turnpike', `chat ${name}`, 'tools/call lookup'].map(named);
    expect(spans().map((span) => span.name)).toEqual(['list_tools', chat.name, call.name, chat.name, turn.name]);
    expect(turn.parentSpanContext).toMatchObject({ traceId: TRACE, spanId: CALLER });
    for (const span of spans().slice(0, -1)) expect(span.parentSpanContext).toEqual(turn.spanContext());
    expect(turn.attributes).toMatchObject({ 'gen_ai.usage.input_tokens': end.usage.promptTokens });
    expect(chat).toMatchObject({
      kind: SpanKind.CLIENT,
      attributes: { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': name },
    });
    expect(call.attributes).toMatchObject({
      'mcp.method.name': 'tools/call',
      'gen_ai.tool.call.id': calls[0].toolCallId,
    });

    const traceparent = `00-${TRACE}-${call.spanContext().spanId}-01`;
    expect([server.calls[0].headers.traceparent, metas[0].traceparent]).toEqual([traceparent, traceparent]);
    expect(JSON.stringify([server.requests, metas])).not.toContain('user=ada');
  });

  it('are never named to an app, a configured server or a model', async () => {
    const heard = [];
    const listener = () =>
      startRawServer(({ message, req, normal }) => heard.push({ message, headers: req.headers }) && normal());
    const [ofApp, configured] = await Promise.all([listener(), listener()]);
    const servers = [{ name: 'crm', url: configured.url, shared: true }];
    const { visitor, addApp, model, named } = await startTraced({ servers });
    await addApp('Warehouse', { server: ofApp });
    const [card] = (await visitor.turn({ prompt: 'crm__lookup {}\nwarehouse__lookup {}' }, traced)).cards;
    await visitor.turn({ toolDecisions: [{ toolCallId: card.toolCallId, decision: 'approve' }] }, traced);

    for (const tool of ['crm', 'warehouse'])
      expect(named(`tools/call ${tool}__lookup`).spanContext().traceId).toBe(TRACE);
    expect(JSON.stringify([heard, model.requests])).not.toMatch(new RegExp(`traceparent|${TRACE}`));
  });

  it('hold no content, not even that of a failure, unless the operator asks', async () => {
    const fail = () => Promise.reject(new Error('Private failure'));
    const hostTools = [{ ...checkStock, run: fail }];
    const tools = [defineTool({ name: 'echo', description: 'Echoes.', readOnly: true, run: () => 'Private result' })];
    const { turnpike, visitor, named, written } = await startTraced({ hostTools, tools });
    const say = () => visitor.say('check_stock {"sku":"Private input"}\necho {}', { chatId: 'Private chat' });
    await say();
    expect(named('tools/call check_stock')).toMatchObject({
      status: { code: SpanStatusCode.ERROR },
      attributes: { 'error.type': 'tool_error' },
    });
    expect(written()).not.toMatch(/Private|Done|mcp-token|127\.0\.0\.1/);

    await turnpike.restart({ traceContent: true });
    await say();
    expect(named('execute_tool echo').attributes['gen_ai.tool.call.result']).toBe('"Private result"');
    expect(written()).toMatch(/Private input.*Done/);
  });

  it('start a trace of their own after a malformed traceparent, and name the failure of a turn', async () => {
    const { visitor, named } = await startTraced({ respond: () => ({ status: 400 }) });
    await visitor.turn({ prompt: 'Hi' }, { traceparent: `00-${TRACE}-nonsense` });
    const { parentSpanContext, attributes } = named('invoke_agent turnpike');
    expect([parentSpanContext, attributes['error.type']]).toEqual([undefined, 'llm_error']);
  });
});

describe('turnpike serve', () => {
  async function serveOneTurn(env, cwd?) {
    const [model, server] = await Promise.all([startModel(obey), startMcpServer({ tools: [getOrder] })]);
    const turnpike = await spawnTurnpike({ ...model.env, ...env }, cwd);
    const { text } = await (await turnpike.visitor({ server })).turn({ prompt: 'get_order {"order":7}' }, traced);
    expect([text, await turnpike.kill('SIGTERM')]).toEqual(['Done.', [0, null]]);
    return { server, logs: turnpike.logs };
  }

  it('sends spans to an OTLP collector, the last of them as it stops', async () => {
    const posts = [];
    const collector = await listen(async (request, response) => {
      posts.push({ path: request.url, key: request.headers['x-key'], ...(await json(request)) });
      response.end('{}');
    });
    await serveOneTurn({
      TURNPIKE_TRACES_URL: collector,
      OTEL_EXPORTER_OTLP_HEADERS: 'x-key=k',
      OTEL_SERVICE_NAME: 'ai',
    });
    expect(posts[0]).toMatchObject({ path: '/v1/traces', key: 'k' });
    const batches = posts.flatMap(({ resourceSpans }) => resourceSpans);
    expect(batches[0].resource.attributes).toContainEqual({ key: 'service.name', value: { stringValue: 'ai' } });
    const spans = batches.flatMap(({ scopeSpans }) => scopeSpans[0].spans);
    expect(spans.map(({ traceId }) => traceId)).toEqual(Array(5).fill(TRACE));
  });

  it('answers all the same when the collector refuses, and says so', async () => {
    const collector = await listen((_request, response) => response.writeHead(401).end());
    const { logs } = await serveOneTurn({ TURNPIKE_TRACES_URL: collector });
    await expect.poll(() => logs).toContainEqual(expect.objectContaining({ msg: 'spans could not be exported' }));
  });

  it('loads no telemetry and passes on no trace by default', async () => {
    const cwd = temporaryFolder();
    const list = "require('fs').writeFileSync('loaded', Object.keys(require.cache).join())";
    writeFileSync(join(cwd, 'list.cjs'), `process.on('exit', () => ${list})`);
    const { server } = await serveOneTurn({ NODE_OPTIONS: '--require ./list.cjs' }, cwd);
    const loaded = readFileSync(join(cwd, 'loaded'), 'utf8');
    expect(loaded).toContain('fastify');
    // The MCP client brings OpenTelemetry's API with it.
    expect(loaded).not.toMatch(/prom-client|@opentelemetry.(?!api)/);
    expect(server.calls[0].headers.traceparent).toBeUndefined();
  });
});
