import { expect, it } from 'vitest';
import { createClient, ViewBridge } from '../../src/sdk/client/index.ts';
import { gate, startShop } from '../support/shop.ts';
import { boardOf, pollBoard, viewIn } from '../support/views.ts';

/** A bridge whose view has started. `posted` is all that the view has been sent. */
async function startBridge(host) {
  const shop = await startShop({ hostTools: [boardOf(), pollBoard] });
  const client = createClient({ origin: shop.turnpike.url, token: shop.visitor.token });
  const view = await client.views.open(viewIn(shop.visitor, await shop.visitor.say('show_board {"day":1}')).id);
  const posted = [];
  const waiting = new Map();
  const post = (message) => (waiting.get(message.id) ?? posted.push.bind(posted))(message);
  const bridge = new ViewBridge(client, view, { post, ...host });
  const send = (message) => bridge.receive({ jsonrpc: '2.0', ...message });
  const ask = (method, params = {}) =>
    new Promise((resolve) => {
      const id = waiting.size;
      waiting.set(id, resolve);
      send({ id, method, params });
    });
  send({ method: 'ui/notifications/sandbox-proxy-ready' });
  await ask('ui/initialize');
  return { ...shop, bridge, posted, send, ask };
}

it('tells a view nothing before it is ready, then its input and result once, and last its removal', async () => {
  const { bridge, posted, send, ask } = await startBridge({});
  bridge.updateContext({ theme: 'dark' });
  for (let times = 0; times < 2; times++) send({ method: 'ui/notifications/initialized' });
  for (const junk of [null, 'text', [], { jsonrpc: '2.0', method: 7 }]) bridge.receive(junk);
  expect((await ask('sampling/createMessage')).error.code).toBe(-32601);
  const closed = bridge.close();
  send({ id: posted.at(-1).id, result: {} });
  await closed;
  expect(posted).toMatchObject([
    { method: 'ui/notifications/sandbox-resource-ready', params: { html: '<p>Board</p>' } },
    { method: 'ui/notifications/tool-input', params: { arguments: { day: 1 } } },
    { method: 'ui/notifications/tool-result', params: { structuredContent: { orders: 2 } } },
    { method: 'ui/resource-teardown' },
  ]);
});

it('bounds the calls that wait behind a card, and sends none of them once the view is closed', async () => {
  const [asked, decided] = [gate(), gate()];
  function approve() {
    asked.open();
    return decided.opened;
  }
  const { bridge, ask, server } = await startBridge({ approve });
  const replies = Array.from({ length: 33 }, () => ask('tools/call', { name: 'poll-board' }));
  expect((await replies.at(-1)).error.message).toContain('32 requests');
  await asked.opened;
  await bridge.close();
  decided.open('deny');
  await Promise.all(replies);
  expect(server.calls.map(({ name }) => name)).toEqual(['show_board']);
});
