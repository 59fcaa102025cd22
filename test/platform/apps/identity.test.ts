import { createHash } from 'node:crypto';
import { createLocalJWKSet, decodeProtectedHeader, jwtVerify } from 'jose';
import { describe, expect, it } from 'vitest';
import { checkStock, startPlatform, stopClock } from '../../support/apps.ts';
import { storedTexts } from '../../support/database.ts';

const MINUTE = 60_000;
const kidOf = ({ token }) => decodeProtectedHeader(token).kid;
const jwksOf = async (turnpike) => (await turnpike.withToken('none').request('GET', '/api/v1/oauth/jwks')).body;

describe("an app's token", () => {
  it('is new on every request, has exactly the documented claims, and is bound to its call', async () => {
    const { turnpike, addApp } = await startPlatform();
    const app = await addApp('Warehouse', { sdk: 'v1-sessions', tools: [{ name: 'check-stock' }], tenants: [] });
    const installation = await app.install('north');
    const staff = await turnpike.visitor({ tenant_id: 'north', visitor_id: 'ann' });
    await staff.decide((await staff.say('warehouse__check_stock {"z":1.0,"a":["é"]}')).cards[0]);

    const keys = createLocalJWKSet(await jwksOf(turnpike));
    const binding = {
      tool: 'check-stock',
      args_sha256: createHash('sha256').update('{"a":["é"],"z":1}').digest('base64url'),
    };
    const requests = [...app.server.requests];
    const ids = new Set();
    for (const { method, token } of requests) {
      const { payload, protectedHeader } = await jwtVerify(token, keys);
      expect(protectedHeader).toEqual({ alg: 'ES256', typ: 'JWT', kid: expect.any(String) });
      expect(payload).toEqual({
        iss: turnpike.url,
        aud: app.client_id,
        shop: 'north',
        dest: 'north',
        sub: 'ann',
        role: 'staff',
        installation: installation.id,
        env: 'development',
        purpose: 'mcp',
        iat: payload.nbf,
        nbf: payload.iat,
        exp: payload.iat + 300,
        jti: expect.any(String),
        ...(method === 'tools/call' && binding),
      });
      ids.add(payload.jti);
    }
    expect([ids.size, app.server.calls.length]).toEqual([requests.length, 1]);
  });

  it("is all that an app learns of the visitor, and never comes back through the app's result", async () => {
    const { visitor, model, turnpike, addApp } = await startPlatform();
    const echo = { name: 'echo', run: (_input, { token }) => `${token} at ${app.server.url}` };
    const app = await addApp('Warehouse', { tools: [echo] });
    const [card] = (await visitor.say('warehouse__echo {}', { context: { page: 'payroll' } })).cards;
    const { raw } = await visitor.decide(card);

    expect(JSON.stringify(app.server.requests)).not.toMatch(/payroll|chat-id|mcp-token/);
    const seen = JSON.stringify([raw, model.requests, turnpike.logs]);
    for (const secret of [app.server.calls[0].token, app.server.url]) expect(seen).not.toContain(secret);
  });
});

describe('the signing key', () => {
  /** A verifier that keeps the keys for an hour, and here never refetches them for an unknown id. */
  async function startCachingApp() {
    const platform = await startPlatform({
      rules: [{ source: 'app:warehouse', action: 'run' }],
      limits: { tokenLifetimeSeconds: 24 * 3600 },
    });
    let cache = { until: 0, keys: undefined };
    async function run(_input, { token }) {
      if (Date.now() >= cache.until) {
        cache = { until: Date.now() + 60 * MINUTE, keys: createLocalJWKSet(await jwksOf(platform.turnpike)) };
      }
      await jwtVerify(token, cache.keys);
    }
    const { server } = await platform.addApp('Warehouse', { tools: [{ ...checkStock, run }] });
    const call = async () => (await platform.visitor.say('warehouse__check_stock {}')).results[0].status;
    return { ...platform, calls: server.calls, call };
  }

  it('rotates with no failed call, and stays published until its last token has expired', async () => {
    const advance = stopClock();
    const { client, turnpike, call, calls } = await startCachingApp();
    await call();
    const { data } = await client.keys.rotate();
    expect(data.map(({ status }) => status)).toEqual(['signing', 'next']);
    expect((await client.keys.rotate()).data).toEqual(data);
    await turnpike.restart();

    const [old, next] = data.map(({ kid }) => kid);
    let minute = 0;
    for (const [at, signer, published] of [
      [0, old, [old, next]],
      [59, old, [old, next]],
      [64, old, [old, next]],
      [65, next, [old, next]],
      [70, next, [old, next]],
      [71, next, [next]],
      [130, next, [next]],
    ]) {
      advance((at - minute) * MINUTE);
      minute = at;
      const found = [await call(), kidOf(calls.at(-1)), (await jwksOf(turnpike)).keys.map(({ kid }) => kid)];
      expect(found, `minute ${at}`).toEqual(['ok', signer, published]);
    }
  });

  it('is withdrawn at once when it is compromised', async () => {
    const { client, turnpike, call, calls } = await startCachingApp();
    await call();
    await client.keys.rotate();
    await client.keys.rotate({ compromised: true });
    await call();
    expect(kidOf(calls[1])).not.toBe(kidOf(calls[0]));
    const text = expect.any(String);
    expect((await jwksOf(turnpike)).keys).toEqual([
      { kty: 'EC', crv: 'P-256', x: text, y: text, kid: kidOf(calls[1]), alg: 'ES256', use: 'sig' },
    ]);
  });
});

describe('the data directory', () => {
  it('holds no client secret, and no private key that another secret opens', async () => {
    const { client, turnpike } = await startPlatform({ secret: 'a'.repeat(32) });
    const app = await client.apps.create({ name: 'Warehouse' });
    const renewed = await client.apps.renewSecret(app.client_id);
    await client.keys.rotate();
    await turnpike.close();

    const files = await storedTexts(turnpike.dataDir);
    const stored = files.join();
    expect(stored).toContain('"crv":"P-256"');
    expect(stored).not.toMatch(/"d":"[\w-]{43}"|PRIVATE KEY/);
    for (const secret of [app.client_secret, renewed.client_secret, app.webhook_secret]) {
      expect(stored).not.toContain(secret.slice(-40));
    }
    await expect(turnpike.restart({ secret: 'b'.repeat(32) })).rejects.toThrow(/^TURNPIKE_SECRET/);
  });
});
