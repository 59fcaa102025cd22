import { describe, expect, it } from 'vitest';
import { startMcpServer } from '../../support/mcp.ts';
import { gate, getOrder, obey, startShop } from '../../support/shop.ts';

describe('a chat', () => {
  it.each([
    ['another visitor of the tenant', { visitor_id: 'other', role: 'owner' }],
    ['the same visitor id in another tenant', { tenant_id: 'other' }],
  ])('is out of reach of %s', async (_who, fields) => {
    const slow = gate();
    const { turnpike, visitor, model } = await startShop({
      respond: (request, index) => (index ? obey(request) : slow.opened),
    });
    const running = await visitor.open({ prompt: 'My secret plan' });
    await expect.poll(() => model.requests).toHaveLength(1);
    const other = await turnpike.visitor(fields);

    const chat = '/sveda/chat-histories/chat';
    expect((await other.request('GET', '/sveda/chat-histories')).body.histories).toEqual([]);
    expect((await other.request('GET', chat)).status).toBe(404);
    expect((await other.request('PATCH', chat, { title: 'Mine' })).status).toBe(404);
    expect((await other.request('DELETE', chat)).status).toBe(404);
    expect((await other.stop()).status).toBe(404);
    expect((await other.rejoin()).status).toBe(204);
    await other.say('Hi');
    expect(JSON.stringify(model.requests[1].body)).not.toContain('secret plan');

    slow.open('Undisturbed.');
    expect((await running.finished()).text).toBe('Undisturbed.');
    expect(await visitor.history()).toMatchObject({ title: 'My secret plan', messages: { length: 2 } });
  });
});

describe('a configured server', () => {
  it('serves only the tenants named for it, or all if shared, and is never sent the page', async () => {
    const [own, common] = await Promise.all([1, 2].map(() => startMcpServer({ tools: [getOrder] })));
    const { turnpike, model } = await startShop({
      servers: [
        { name: 'Stock (EU)', url: own.url, token: 'stock-token', tenants: ['acme'] },
        { name: 'Docs', url: common.url, headers: { 'X-Api-Key': 'docs-key' }, shared: true },
      ],
    });
    const acme = await turnpike.visitor({ tenant_id: 'acme' });
    const other = await turnpike.visitor({ tenant_id: 'other' });
    const prompt = 'stock_eu__get_order {"order":7}\ndocs__get_order {"order":7}';
    expect((await acme.say(prompt, { context: { page: 1 } })).calls[0].source).toEqual({
      kind: 'server',
      name: 'Stock (EU)',
    });
    await other.say(prompt);

    expect(model.requests.at(-1).tools).toEqual(['docs__get_order']);
    expect(own.calls).toMatchObject([{ name: 'get_order', token: 'stock-token' }]);
    expect(own.calls[0].headers).not.toHaveProperty('x-sveda-page-context');
    expect(common.calls.map((call) => call.headers['x-api-key'])).toEqual(['docs-key', 'docs-key']);
  });
});

describe('CORS', () => {
  it('admits the listed origins alone, on preflights, streams and errors', async () => {
    const { turnpike, visitor } = await startShop({
      corsOrigins: ['https://App.example.com/', 'https://*.shops.example'],
    });
    const allowed = ({ headers }) => headers.get('access-control-allow-origin');
    const origins = {
      'https://app.example.com': true,
      'https://a.b.shops.example': true,
      'https://shops.example': false,
      'https://evilshops.example': false,
      'https://a.shops.example.evil.test': false,
      'https://a.shops.example:8443': false,
      'http://app.example.com': false,
    };
    for (const [origin, admitted] of Object.entries(origins)) {
      const nobody = turnpike.withToken('');
      const preflight = await nobody.request('OPTIONS', '/sveda/stream', undefined, {
        origin,
        'access-control-request-method': 'POST',
      });
      const replies = [preflight, await visitor.turn({ prompt: 'Hi' }, { origin }), await nobody.turn({}, { origin })];
      expect(replies.map(({ status }) => status)).toEqual([200, 200, 401]);
      expect(replies.map(allowed)).toEqual(Array(3).fill(admitted ? origin : null));
    }
  });

  it('admits none by default', async () => {
    const { visitor } = await startShop();
    const turn = await visitor.turn({ prompt: 'Hi' }, { origin: 'https://app.example.com' });
    expect(turn.headers.has('access-control-allow-origin')).toBe(false);
  });
});
