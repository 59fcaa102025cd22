import { createHash } from 'node:crypto';
import { dataUrl, sample } from '../files/support.ts';
import { browserAt, secretOf } from '../platform/console/support.ts';
import { tasksOf } from '../platform/tasks/support.ts';
import { apiAt } from '../support/api.ts';
import { cookieJar } from '../support/oauth.ts';
import { connect } from '../support/service.ts';
import { gate } from '../support/shop.ts';
import { URLS } from './stage.ts';

const VERIFIER = 'v'.repeat(43);

/** A developer's app, tried once in the playground of its test tenant. */
export async function addApp({ client, url }, test_tenant_id) {
  const app = await client.apps.create({
    name: 'Stock',
    developer_id: 'dev',
    test_tenant_id,
    scopes: ['READ_ORDERS'],
    redirect_uris: ['http://127.0.0.1/callback'],
    development: { mcp_url: URLS.app, webhook_url: URLS.appWebhook },
  });
  await client.tenant(test_tenant_id).install(app.client_id, { env: 'development' });
  const browser = browserAt(url);
  const link = await client.developer('dev').consoleLink({ test_tenant_id });
  await browser.send('POST', '/session', { link: secretOf(link.url) });
  const { token } = (await browser.developer('POST', `/apps/${app.client_id}/playground-token`)).body;
  const made = { ...app, playgroundToken: token };
  await play({ url }, made);
  return made;
}

export const play = ({ url }, { playgroundToken }) =>
  apiAt(`${url}/console/playground`, '')
    .withToken('')
    .turn({ prompt: 'Hi' }, { 'x-sveda-embed-token': playgroundToken });

/** Begins an install at one replica and is vouched for at another. Resolves to a way to approve it at any. */
export async function signIn(first, app, who, second = first) {
  const browser = cookieJar();
  const query = new URLSearchParams({
    response_type: 'code',
    client_id: app.client_id,
    code_challenge_method: 'S256',
    code_challenge: createHash('sha256').update(VERIFIER).digest('base64url'),
  });
  const consent_request = (await browser(`${first.url}/apps/authorize?${query}`)).to.searchParams.get(
    'consent_request',
  );
  const { redirect_to } = await second.client.oauth.vouch({ consent_request, ...who });
  const form = { ticket: new URL(redirect_to).searchParams.get('ticket'), decision: 'approve' };
  return async ({ url }) => (await browser(`${url}/apps/consent`, form)).to?.searchParams.get('code');
}

export async function askForTokens({ withToken }, { client_id, client_secret }, grant) {
  const basic = { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` };
  return (await withToken('').request('POST', '/api/v1/oauth/token', grant, basic)).body;
}

/** Gives one visitor something of every kind, through the front door. What they write holds their id. */
export async function addVisitor(turnpike, app, tenant_id, visitor_id) {
  const who = { tenant_id, visitor_id, role: 'owner' };
  const tenant = turnpike.client.tenant(tenant_id);
  await tenant.update({ name: `Shop ${tenant_id}`, instructions: `Serve ${tenant_id}.` });
  await tenant.knowledge.put('hours', { title: 'Opening hours', text: `When ${tenant_id} is open.` });
  await tenant.setBudget({ visitor_tokens: 1_000_000 });
  await tenant.install(app.client_id, { env: 'development' });
  const visitor = await turnpike.visitor({ ...who, server: { url: URLS.host } });

  const parts = [
    { type: 'file', name: 'red.png', url: dataUrl(sample('red.png')) },
    { type: 'file', name: 'notes.md', text: `Notes of ${visitor_id}` },
    { type: 'file', name: 'people.csv', url: dataUrl(`name,visits\n${visitor_id},3\n`) },
    { type: 'text', text: `I am ${visitor_id}, Zoë’s 友 🙂` },
  ];
  await visitor.turn({ messages: [{ role: 'user', parts }] });
  const messageId = (await visitor.history()).messages.at(-1).id;
  const feedback = { chatId: 'chat', messageId, rating: 'down', comment: `No use to ${visitor_id}` };
  await visitor.request('POST', '/sveda/feedback', feedback);
  for (const [tool, decision, chatId] of [
    ['refund_order {"order":1}', 'approve_for_chat', 'chat'],
    ['stock__check_stock {}', 'always_allow', 'stock'],
  ]) {
    const [card] = (await visitor.say(tool, { chatId })).cards;
    if (card) await visitor.decide(card, decision, { chatId });
  }
  const [card] = (await visitor.say('refund_order {"order":2}', { chatId: 'waiting' })).cards;
  await visitor.request('POST', '/sveda/content-reports', { reason: 'wrong', excerpt: `Said to ${visitor_id}` });
  const run = await tasksOf(turnpike, visitor_id, tenant_id).runOnce(`get_order {"order":3}`);
  await tenant.postEvent({ topic: 'orders/created', resource_id: 4 });

  const { service, url } = turnpike;
  await visitor.request('POST', '/sveda/connectors', { name: 'Notes', url: service.url });
  const locate = (address) =>
    address.replace(/^\w+:\/\/[^/]+/, (origin) => (origin === service.origin ? service.realOrigin : url));
  await connect(visitor, 'notes', visitor_id, locate);

  const code = await (await signIn(turnpike, app, who))(turnpike);
  const tokens = await askForTokens(turnpike, app, { grant_type: 'authorization_code', code, code_verifier: VERIFIER });
  await signIn(turnpike, app, who);
  return { ...who, token: visitor.token, cardId: card.toolCallId, task_id: run.task_id, run_id: run.id, tokens };
}

/** Starts a turn that waits for `stage.pause`, and reads it through a second replica. */
export async function relayTurn(stage, here, there, { token }) {
  stage.pause = gate();
  const stream = await here.withToken(token).open({ prompt: 'Tell me', chatId: 'told', resumable: true });
  await stream.until('text.delta');
  await (await there.withToken(token).rejoin({}, 'told')).until('text.delta');
  return stream;
}

/** A deployment with a row in every table. `facts` is what its users were told, and can be stored as JSON. */
export async function populate(stage, options = {}) {
  const turnpike = await stage.start(options);
  const app = await addApp(turnpike, 'north');
  const ada = await addVisitor(turnpike, app, 'north', 'ada');
  const second = await stage.start({ ...options, dataDir: turnpike.dataDir, limits: { visitorRequestsPerMinute: 50 } });
  const stream = await relayTurn(stage, turnpike, second, ada);
  stage.pause.open();
  await stream.finished();
  await turnpike.client.tenant('north').updateBudget({ tenant_tokens: 0 });
  await turnpike.withToken(ada.token).say('One too many');
  await turnpike.client.tenant('north').updateBudget({ tenant_tokens: null });
  await turnpike.client.tenant('north').usage();
  const { keys } = (await turnpike.host('GET', '/api/v1/oauth/jwks')).body;
  return { turnpike, second, facts: { app, ada, keys, serviceGrants: stage.service.grants } };
}
