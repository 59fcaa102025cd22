import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { gate, obey, startShop } from '../support/shop.ts';
import { startTurnpike } from '../support/turnpike.ts';

/** Two runtimes on one database, and a visitor at each. "Tell" is answered in two halves, with `rest` between them. */
async function startTwo(options = {}) {
  const rest = gate();
  async function* halves() {
    yield 'First half. ';
    await rest.opened;
    yield 'Second ';
    // Apart, so that they are two events, which one batch brings to the other replica.
    await sleep(5);
    yield 'half.';
  }
  const respond = (request) => (request.lastUserText.startsWith('Tell') ? { text: halves() } : obey(request));
  const shop = await startShop({ respond, ...options });
  const second = await startTurnpike({ models: [shop.model.setting], dataDir: shop.turnpike.dataDir, ...options });
  return { ...shop, second, rest, here: shop.visitor, there: second.withToken(shop.visitor.token) };
}

async function halfway(visitor) {
  const stream = await visitor.open({ prompt: 'Tell me', resumable: true });
  await stream.until('text.delta');
  return stream;
}

describe('a turn in another replica', () => {
  it('is rejoined with the same events under the same ids, from its start or from the last one read', async () => {
    const { here, there, rest, model } = await startTwo();
    const original = await halfway(here);
    const whole = await there.rejoin();
    const tail = await there.rejoin({ 'last-event-id': original.events.at(-1).sseId });
    rest.open();

    expect((await whole.finished()).events).toEqual((await original.finished()).events);
    expect((await tail.finished()).text).toBe('Second half.');
    expect(model.requests).toHaveLength(1);
    expect((await there.rejoin()).status).toBe(204);
  });

  it('is read to its end through a replica that is draining', async () => {
    const { here, there, second, rest } = await startTwo({ limits: { shutdownGraceMs: 20_000, keepAliveMs: 200 } });
    await halfway(here);
    const reader = await there.rejoin();
    const closed = second.close();
    // By its second keep-alive, a reader that was to be dropped has been.
    await expect.poll(() => reader.raw.split('keep-alive').length).toBeGreaterThan(2);
    rest.open();
    expect(await reader.finished()).toMatchObject({ text: 'First half. Second half.', error: undefined });
    await closed;
  });

  it('is stopped, and keeps its partial answer', async () => {
    const { here, there } = await startTwo();
    const original = await halfway(here);
    expect((await there.stop()).body).toEqual({ success: true, stopped: true });
    expect((await original.finished()).end.stopped).toBe(true);
    expect((await there.history()).messages[1]).toMatchObject({ content: 'First half. ', status: 'stopped' });
  });

  it('gives way to a new message', async () => {
    const { here, there } = await startTwo();
    const original = await halfway(here);
    expect((await there.say('Hi')).text).toBe('Hello.');
    expect((await original.finished()).end.stopped).toBe(true);
  });

  it('ends when its visitor is revoked, and their next mint is not held back', async () => {
    const { turnpike, here, second, rest } = await startTwo();
    const original = await halfway(here);
    await second.host('POST', '/api/v1/tenants/default/visitors/visitor/revoke');
    expect((await original.finished()).error.code).toBe('unauthorized');

    const again = await halfway(await turnpike.visitor());
    const reader = await second.withToken((await turnpike.visitor()).token).rejoin();
    rest.open();
    for (const stream of [again, reader]) expect((await stream.finished()).text).toBe('First half. Second half.');
  });

  it("is out of another visitor's reach", async () => {
    const { here, second, rest } = await startTwo();
    await halfway(here);
    const other = await second.visitor({ visitor_id: 'other' });
    expect([(await other.rejoin()).status, (await other.stop()).status]).toEqual([204, 404]);
    rest.open();
  });
});

describe('a rate limit', () => {
  it('counts the requests to all replicas', async () => {
    const { here, there } = await startTwo({ limits: { visitorRequestsPerMinute: 4 } });
    const statuses = [];
    for (const visitor of [here, there, here, there, here, there]) {
      statuses.push((await visitor.request('GET', '/sveda/embed/config')).status);
    }
    expect(statuses).toEqual([200, 200, 200, 200, 429, 429]);
  });
});
