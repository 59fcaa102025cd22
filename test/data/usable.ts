import { createHmac } from 'node:crypto';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { expect } from 'vitest';
import { sample } from '../files/support.ts';
import { tasksOf } from '../platform/tasks/support.ts';
import { askForTokens, play } from './populate.ts';

/** Checks that the app's webhook secret and the signing key are the ones that it was given. */
export async function expectAppCredentials(stage, turnpike, { app, keys }, visitor) {
  const stock = await visitor.say('stock__check_stock {}', { chatId: 'fresh' });
  expect(stock).toMatchObject({ cards: [], results: [{ output: { units: 3 } }] });
  await jwtVerify(stage.appServer.calls.at(-1).token, createLocalJWKSet({ keys }), { audience: app.client_id });

  stage.hooks.status = 200;
  const { id } = await turnpike.client.tenant('north').postEvent({ topic: 'orders/updated' });
  const delivered = () => stage.hooks.received.find(({ body }) => body.id === id);
  await expect.poll(delivered).toBeDefined();
  const { raw, headers } = delivered();
  expect(headers['x-salesive-hmac-sha256']).toBe(createHmac('sha256', app.webhook_secret).update(raw).digest('base64'));
}

/** What format 11 had no place for. */
async function expectNewerData(tenant, visitor) {
  const [card] = (await visitor.say('notes__read_notes {}', { chatId: 'notes' })).cards;
  const { results } = await visitor.decide(card, 'approve', { chatId: 'notes' });
  expect(results).toMatchObject([{ output: 'Notes of ada' }]);
  expect((await tenant.knowledge.list()).data).toMatchObject([{ title: 'Opening hours' }]);
  expect(JSON.stringify(await visitor.history())).toContain('No use to ada');
}

/** Goes on with all that `populate` began, as its users would. */
export async function expectUsable(stage, turnpike, facts) {
  const { app, ada } = facts;
  const visitor = turnpike.withToken(ada.token);
  const north = turnpike.client.tenant('north');
  expect(await north.get()).toMatchObject({ name: 'Shop north', instructions: 'Serve north.' });
  expect(await north.budget()).toMatchObject({ visitor_tokens: 1_000_000 });
  expect((await north.usage()).data[0].turns).toBeGreaterThan(5);
  expect((await north.contentReports()).data).toMatchObject([{ excerpt: 'Said to ada' }]);
  expect((await north.audit({ chat_id: 'chat' })).data).toMatchObject([{ arguments: { order: 1 }, outcome: 'ok' }]);
  expect((await turnpike.client.apps.findings(app.client_id)).data).toMatchObject([{ tool: 'wordy' }]);
  // Older formats hold no feedback.
  const { data: undelivered } = await turnpike.client.webhooks.undelivered();
  expect(undelivered.filter(({ body }) => body.type !== 'feedback.changed')).toHaveLength(2);
  expect((await visitor.history()).messages[0].content).toContain('I am ada, Zoë’s 友 🙂');

  const granted = await visitor.say('refund_order {"order":5}');
  expect(granted).toMatchObject({ cards: [], results: [{ output: { refunded: 5 } }] });
  expect(stage.server.calls.at(-1).token).toBe('mcp-token');
  const { images, userTexts } = stage.model.requests.at(-1);
  expect(images).toMatchObject([{ data: sample('red.png').toString('base64') }]);
  expect(userTexts[0]).toContain('Notes of ada');
  const decided = await visitor.decide({ toolCallId: ada.cardId }, 'approve', { chatId: 'waiting' });
  expect(decided.results).toMatchObject([{ output: { refunded: 2 } }]);

  const { reread, run } = tasksOf(turnpike, 'ada', 'north');
  expect(await reread({ task_id: ada.task_id, id: ada.run_id })).toMatchObject({ status: 'completed', text: 'Done.' });
  expect(await run({ id: ada.task_id })).toMatchObject({ status: 'completed', whole: true });

  expect((await turnpike.withToken(ada.tokens.access_token).request('GET', '/api/v1/app/context')).status).toBe(200);
  const refresh = { grant_type: 'refresh_token', refresh_token: ada.tokens.refresh_token };
  expect(await askForTokens(turnpike, app, refresh)).toMatchObject({ shop: 'north' });
  expect((await play(turnpike, app)).text).toBe('Hello.');
  await expectAppCredentials(stage, turnpike, facts, visitor);
  if (facts.serviceGrants) await expectNewerData(north, visitor);
}
