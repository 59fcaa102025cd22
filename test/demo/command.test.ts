import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { request } from 'undici';
import { describe, expect, it } from 'vitest';
import { startModel } from '../support/model.ts';
import { openDemo, spawnDemo } from './support.ts';

// Several of these start the demo three or four times.
describe('turnpike demo', { timeout: 60_000 }, () => {
  it('holds a refund for approval across a restart, and then pays it exactly once', async () => {
    const first = await spawnDemo();
    const owner = await first.signIn();
    const { cards } = await owner.say('Refund $14 on order 1042');
    expect(cards).toMatchObject([{ toolName: 'refund_order', input: { order: 1042, amount: 14 } }]);

    const demo = await first.restart();
    expect(demo.ledger()).toEqual([]);
    const turns = await Promise.all([owner.decide(cards[0]), owner.decide(cards[0])]);
    expect(turns.map(({ text }) => text).join()).toContain('I refunded **$14.00**');

    await demo.restart();
    await owner.decide(cards[0]);
    expect(demo.ledger()).toEqual(['Refunded $14.00 on order #1042']);
  });

  it('says what to try, labels the stand-in, and takes its signpost down when it stops', async () => {
    const demo = await spawnDemo({ env: { TURNPIKE_DATABASE_URL: 'not for the demo', TURNPIKE_MODELS: ' ' } });
    expect(demo.output).toContain(demo.url);
    expect(demo.output).toContain('stand-in, not an AI model');
    const { text } = await (await demo.signIn()).say(/Where is order \d+\?/.exec(demo.output)[0]);
    expect(text).toMatch(/^\*Scripted stand-in, not an AI model\*.*Corner Bakery/s);

    expect(await demo.kill('SIGINT')).toEqual([0, null]);
    expect(existsSync(join(demo.cwd, '.turnpike-demo/demo.json'))).toBe(false);
  });

  it('uses a real model when one is configured', async () => {
    const model = await startModel(() => 'Hello from the model.');
    const demo = await openDemo(model.env);
    expect(demo.output).not.toContain('stand-in');
    expect((await (await demo.signIn()).say('Hi')).text).toBe('Hello from the model.');
    expect(JSON.stringify(model.requests[0])).toContain('refund_order');
  });

  it('names the cause when it cannot start', async () => {
    const demo = await spawnDemo();
    const { port } = new URL(demo.url);
    await expect(spawnDemo({ cwd: demo.cwd, port })).rejects.toThrow(`Exit 1: turnpike: Port ${port} is in use`);
    await expect(spawnDemo({ port: 'eighty' })).rejects.toThrow('whole number from 0 to 65535');
    writeFileSync(join(demo.cwd, '.turnpike-demo/shops.json'), '{');
    await expect(demo.restart()).rejects.toThrow(/^Exit 1: turnpike: \S+shops.json cannot be read as JSON.*\n$/);
  });

  it('mints tokens for its own pages and for local programs, and for no other website', async () => {
    const demo = await openDemo();
    const { port } = new URL(demo.url);
    const statusWith = async (headers, path = '/api/token') =>
      (await request(demo.url + path, { method: 'POST', headers })).statusCode;

    expect((await demo.request('POST', '/api/token', { role: 'staff' })).body).toEqual({
      token: expect.any(String),
      expires_in: 3600,
      visitor_id: 'staff',
      origin: demo.url,
    });
    expect(await statusWith({})).toBe(200);
    expect(await statusWith({ host: 'localhost:9000', origin: 'http://localhost:9000' })).toBe(200);
    for (const headers of [
      { origin: 'https://elsewhere.example' },
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
      { host: `elsewhere.example:${port}`, origin: `http://elsewhere.example:${port}` },
      { host: `localhost.elsewhere.example:${port}` },
    ]) {
      expect(await statusWith(headers), JSON.stringify(headers)).toBe(403);
    }
    expect(await statusWith({}, '/mcp')).toBe(401);
    expect(await demo.request('POST', '/api/token', { shop: 'other' })).toMatchObject({
      status: 422,
      body: { message: expect.stringContaining('"ember"|"fernhill"') },
    });
  });
});
