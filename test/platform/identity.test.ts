import { afterEach, describe, expect, it, vi } from 'vitest';
import { getOrder, refundOrder, startShop } from '../support/shop.ts';
import { HOST_KEY } from '../support/turnpike.ts';

afterEach(() => void vi.useRealTimers());

function later(seconds) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + seconds * 1000 });
}

describe('minting', () => {
  it('needs the host key, in either header', async () => {
    const { turnpike, visitor } = await startShop();
    const mint = (token, headers?) => turnpike.withToken(token).request('POST', '/sveda/embed/token', [], headers);
    expect((await mint(HOST_KEY)).body).toEqual({
      token: expect.stringMatching(/^sveda_embed_[\w-]+\.[0-9a-f]{64}$/),
      visitor_id: expect.stringMatching(/^[0-9a-f-]{36}$/),
      expires_in: 3600,
    });
    expect((await mint('', { 'x-sveda-host-key': HOST_KEY })).status).toBe(200);
    for (const token of ['', `${HOST_KEY}x`, visitor.token]) expect((await mint(token)).status).toBe(401);
  });

  it('refuses what could merge tenants or widen a token, and names the field', async () => {
    const { turnpike } = await startShop();
    const cases = [
      [{ tenant_id: ' ' }, 'tenant_id'],
      [{ tenant_id: null }, 'tenant_id'],
      [{ tenantId: 'acme' }, 'tenantId'],
      [{ tenant_id: 'a\0b' }, 'tenant_id'],
      [{ tenant_id: 'a\ud800' }, 'tenant_id'],
      [{ visitor_id: 'é'.repeat(33) }, 'visitor_id'],
      [{ visitor_id: 'Sveda-Admin' }, 'visitor_id'],
      [{ role: 'admin' }, 'role'],
      [{ host_mcp_url: 'http://127.0.0.1/mcp' }, 'host_mcp_token'],
      [{ host_mcp_token: 'secret' }, 'host_mcp_url'],
      [{ host_mcp_url: 'ftp://127.0.0.1', host_mcp_token: 't' }, 'host_mcp_url'],
      [{ host_mcp_url: 'http://127.0.0.1', host_mcp_token: 'a\r\nb' }, 'host_mcp_token'],
      [{ policy: 'constructor' }, 'policy'],
      [{ grants: 'all' }, 'grants'],
      [{ grants: { mcp: { alow: ['*'] } } }, 'alow'],
      [{ grants: { mcp: { max_mode: 'readonly' } } }, 'max_mode'],
    ];
    for (const [body, field] of cases) {
      const reply = await turnpike.host('POST', '/sveda/embed/token', body);
      expect([reply.status, reply.body.message]).toEqual([422, expect.stringContaining(field)]);
    }
  });

  it("replaces the MCP token for all of a visitor's tokens, and without one leaves it", async () => {
    const { turnpike, visitor, server } = await startShop();
    await turnpike.visitor({ server, host_mcp_token: 'second' });
    await turnpike.visitor();
    await visitor.say('get_order {"order":7}');
    expect(server.calls.map((call) => call.token)).toEqual(['second']);
  });

  it('keeps the MCP token no longer than the mint that brought it', async () => {
    const { turnpike, server } = await startShop();
    later(3000);
    const visitor = await turnpike.visitor();
    later(1000);
    expect((await visitor.say('Hi')).notices).toMatchObject([{ code: 'source_unauthorized' }]);
    expect((await (await turnpike.visitor()).say('Hi')).notices).toEqual([]);
    expect(server.requests).toEqual([]);
  });
});

describe('an embed token', () => {
  it('is refused once changed or expired', async () => {
    const { turnpike, visitor } = await startShop();
    const status = async (token, headers?) =>
      (await turnpike.withToken(token).request('GET', '/sveda/embed/config', undefined, headers)).status;
    const [, payload, signature] = /^sveda_embed_(.+)\.(.+)$/.exec(visitor.token);
    const asOwner = Buffer.from(Buffer.from(payload, 'base64url').toString().replace('staff', 'owner'));

    expect(await status(HOST_KEY, { 'x-sveda-embed-token': visitor.token })).toBe(200);
    expect(await status(`sveda_embed_${asOwner.toString('base64url')}.${signature}`)).toBe(401);
    expect(await status(`sveda_embed_${payload}`)).toBe(401);
    later(3601);
    expect(await status(visitor.token)).toBe(401);
  });
});

describe('policies and grants', () => {
  const hostTools = [
    { ...getOrder, _meta: { domain: 'shop' } },
    { ...refundOrder, _meta: { domain: 'shop', mode: 'write' } },
    { name: 'delete_order', _meta: { domain: 'shop', mode: 'delete' } },
    { name: 'get_salary', _meta: { domain: 'staff', mode: 'read' } },
    { name: 'unlabelled' },
  ];
  const policies = {
    all: { mcp: { allow: ['*'] }, client: { allow: ['*'] } },
    shop: { mcp: { allow: ['*'], domains: ['shop'], max_mode: 'write' } },
    reader: { mcp: { allow: ['*'], max_mode: 'read' } },
    getters: { mcp: { allow: ['get_*'] } },
  };

  it('decide what is offered and what runs, and grants only narrow', async () => {
    const { turnpike, server, model } = await startShop({ hostTools, policies });
    const cases = [
      [{}, ['delete_order', 'get_order', 'get_salary', 'refund_order', 'unlabelled', 'scroll']],
      [{ grants: {} }, []],
      [{ policy: 'shop' }, ['get_order', 'refund_order']],
      [{ policy: 'reader' }, ['get_order', 'get_salary']],
      [{ policy: 'all', grants: { mcp: { allow: ['get_salary'] } } }, ['get_salary', 'scroll']],
      [{ policy: 'getters', grants: { mcp: { allow: ['*_order'] } } }, ['get_order']],
      [
        { policy: 'reader', grants: { mcp: { max_mode: 'delete' }, client: { allow: ['*'] } } },
        ['get_order', 'get_salary'],
      ],
      [{ policy: 'shop', grants: { mcp: { domains: ['staff'] } } }, []],
    ];
    for (const [index, [fields, offered]] of cases.entries()) {
      const visitor = await turnpike.visitor({ server, ...fields });
      const turn = await visitor.say('get_salary {}', { chatId: `chat${index}`, clientTools: [{ name: 'scroll' }] });
      expect(model.requests.at(-1).tools).toEqual(offered);
      expect(turn.results[0].status).toBe(offered.includes('get_salary') ? 'ok' : 'not_run');
    }
  });

  it('are looked up on each request, also for a card that waits', async () => {
    const { turnpike, visitor, server } = await startShop({ hostTools, policies, mint: { policy: 'shop' } });
    const config = () => visitor.request('GET', '/sveda/embed/config');
    expect((await config()).body.capabilities).toEqual({
      restricted: true,
      web: false,
      code: false,
      mcp: { allow: ['*'], domains: ['shop'], max_mode: 'write' },
      client: { allow: [] },
    });
    const [card] = (await visitor.say('refund_order {"order":7}')).cards;
    await turnpike.restart({ policies: { shop: policies.reader } });
    expect((await visitor.decide(card)).results).toMatchObject([{ status: 'not_run' }]);
    expect(server.calls).toEqual([]);

    await turnpike.restart({ policies: {} });
    expect(await config()).toMatchObject({ status: 403, body: { code: 'policy_gone' } });
  });
});
