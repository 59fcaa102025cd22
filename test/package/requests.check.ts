// The manual's requests and scripts, sent to a server as they are written.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { HttpAgent } from '@ag-ui/client';
import { expect, it } from 'vitest';
import * as clientEntry from '../../src/sdk/client/index.ts';
import { createHostClient } from '../../src/sdk/host/index.ts';
import { sample } from '../files/support.ts';
import { startPlatform } from '../support/apps.ts';
import { startAskingServer } from '../support/asking.ts';
import { found, samplesAt, samplesIn } from '../support/manual.ts';
import { startModel } from '../support/model.ts';
import { listen, startOAuth } from '../support/oauth.ts';
import { obey, startShop } from '../support/shop.ts';
import { HOST_KEY, temporaryFolder } from '../support/turnpike.ts';
import { openShell } from './manual/shell.ts';

const AsyncFunction = (async () => {}).constructor;

/** Runs a sample with `scope` for its imports and for all that it takes for granted. */
const evaluate = (code, scope) =>
  new AsyncFunction(...Object.keys(scope), `{ ${code.replace(/^import .*/gm, '')} }`)(...Object.values(scope));

const jsonAt = (place, callId = '') => JSON.parse(samplesAt(place).at(-1).replace('call_…', callId));
const shapeOf = (object) => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, typeof value]));

it('answers its curl commands', async () => {
  const { turnpike, visitor } = await startShop({ mint: { server: await startAskingServer() } });
  const asking = await visitor.open({ chatId: 'first', prompt: 'quote {}', questions: true });
  const folder = temporaryFolder();
  for (const name of ['invoice.pdf', 'scan.pdf']) writeFileSync(join(folder, name), sample('invoice.pdf'));
  const env = {
    TURNPIKE_URL: turnpike.url,
    TURNPIKE_HOST_API_KEY: HOST_KEY,
    TOKEN: visitor.token,
    EMBED_TOKEN: visitor.token,
    QUESTION_ID: (await asking.until('question.open')).questionId,
  };
  const mcpHost = new URL(await listen((_request, response) => response.writeHead(404).end())).host;
  const { type } = openShell(folder, env, { 8787: new URL(turnpike.url).port, '127.0.0.1:3000': mcpHost });
  await type('mkdir .turnpike; echo $TURNPIKE_HOST_API_KEY > .turnpike/host-api-key');
  for (const [place, reply] of [
    ['docs/chat-api.md: Questions', /"success":true/],
    ['docs/chat-api.md: Chat API', /"token":"sveda_embed_.*"delta":"Hello\."/s],
    ['docs/files.md: Extracting text', /"ok":true.*"ok":true/],
    ['docs/hosts.md: Beside your server', /"token":"sveda_embed_/],
  ]) {
    expect(await type(samplesAt(place).at(-1)), place).toMatch(reply);
  }
});

it('takes its JSON bodies', async () => {
  const { turnpike, visitor, server, model } = await startShop();
  const [card] = (await visitor.say('refund_order {"order":7}', { chatId: 'first' })).cards;
  await visitor.turn(jsonAt('docs/chat-api.md: Approvals', card.toolCallId));
  expect(server.calls).toHaveLength(1);

  const { chatId, clientTools } = jsonAt('docs/chat-api.md: Frontend tools');
  const [call] = (await visitor.say('get_selection {}', { chatId, clientTools })).calls;
  await visitor.turn(jsonAt('docs/chat-api.md: Frontend tools', call.toolCallId));
  expect(model.requests.at(-1).results).toEqual([expect.stringContaining('{"row":4}')]);

  const grants = jsonAt('docs/chat-api.md: Policies and grants');
  const config = await (await turnpike.visitor({ grants })).request('GET', '/sveda/embed/config');
  expect(config.body.capabilities).toMatchObject(grants);
});

it('sends the token reply and the webhook that it shows', async () => {
  const received = [];
  const webhook_url = await listen(async (request, response) => {
    received.push(await json(request));
    response.end();
  });
  const { install, client } = await startOAuth({ app: { development: { webhook_url }, test_tenant_id: 'north' } });
  const { status: _status, headers: _headers, ...tokens } = await install();
  expect(shapeOf(tokens)).toEqual(shapeOf(jsonAt('docs/oauth.md: Install')));

  const scope = { turnpike: client, shop: { id: 'north' }, order: { id: 1042 } };
  await evaluate(samplesAt('docs/oauth.md: Post events')[0], scope);
  await expect
    .poll(() => received.map(shapeOf), { timeout: 60_000 })
    .toEqual([shapeOf(jsonAt('docs/oauth.md: Webhooks'))]);
});

it.each([
  'docs/platform-api.md: Platform API',
  'docs/tasks.md: Scheduled tasks and workflow steps',
  'docs/tasks.md: Workflow steps',
  'docs/costs.md: Costs and budgets',
  'docs/data.md: Export',
  samplesIn('js').find(({ page }) => page === 'docs/console.md').place,
])("runs the host's script in %s", async (place) => {
  const network = { resolve: () => Promise.reject(new Error('The names in samples lead nowhere.')) };
  const models = [{ ...(await startModel(obey)).setting, price: { input: 2, output: 10 } }];
  const { turnpike, client } = await startPlatform({
    models,
    network,
    mint: { tenant_id: 'north', visitor_id: 'ada' },
  });
  const running = evaluate(samplesAt(place)[0].replace('http://127.0.0.1:8787', turnpike.url), {
    createHostClient,
    turnpike: client,
    url: turnpike.url,
    hostKey: HOST_KEY,
    process: { env: { TURNPIKE_HOST_API_KEY: HOST_KEY } },
    user: { id: 'dev', devShopId: 'sandbox' },
    file: { write() {} },
    response: { redirect() {} },
  });
  await expect(running).resolves.toBeUndefined();
});

it.each([
  ['turnpike/client', /createClient\(/],
  ['AG-UI', /new HttpAgent\(/],
])('approves a refund with the script for %s', async (_name, pattern) => {
  const respond = (request) => obey({ ...request, lastUserText: 'refund_order {"order":7}' });
  const { turnpike, visitor, server } = await startShop({ respond });
  const { code } = samplesIn('js', 'ts').find(({ code }) => pattern.test(code));
  await evaluate(code.replace('https://assistant.example.com', turnpike.url), {
    ...clientEntry,
    HttpAgent,
    fetch: async () => Response.json({ token: visitor.token }),
    render() {},
    askTheVisitor: () => 'approve',
    turnpikeUrl: turnpike.url,
    token: visitor.token,
    chatId: 'chat',
    tools: [],
  });
  expect(server.calls).toHaveLength(1);
});

it('has the metrics that its queries name', async () => {
  const { turnpike, visitor } = await startShop({ metricsToken: HOST_KEY });
  await visitor.say('Hi');
  const metrics = await fetch(`${turnpike.url}/metrics`, { headers: { authorization: `Bearer ${HOST_KEY}` } });
  const named = samplesIn('promql').flatMap(({ code }) => found(code, /(turnpike_\w+)/g));
  expect(found(await metrics.text(), /^(\w+)/gm)).toEqual(expect.arrayContaining(named));
});
