import { describe, expect, it } from 'vitest';
import { startPlatform, stopClock } from '../../support/apps.ts';

describe('the audit record', () => {
  it('says who called what, why it was allowed and what came of it, and outlives the chat', async () => {
    const advance = stopClock();
    const { visitor, client, addApp } = await startPlatform({ rules: [{ source: 'host', results: 'trusted' }] });
    const { client_id } = await addApp('Warehouse');
    const say = (prompt) => {
      advance(1000);
      return visitor.say(prompt);
    };
    await say('get_order {"order":7}');
    await visitor.decide((await say('refund_order {"order":7}')).cards[0], 'deny');
    const [card] = (await say('warehouse__reorder {"units":5}')).cards;
    await visitor.decide(card, 'always_allow');
    await say('warehouse__reorder {}');
    await client.deployment.update({ writes_paused: true });
    await say('warehouse__reorder {}');
    await say('no_such_tool {}');
    await visitor.request('DELETE', '/sveda/chat-histories/chat');

    const tenant = client.tenant('default');
    const records = [];
    for await (const record of tenant.audit({ limit: 4 })) records.unshift(record);
    expect(records).toMatchObject([
      { tool: 'get_order', read_only: true, clearance: 'read_only', outcome: 'ok', client_id: null },
      { tool: 'refund_order', asked_because: 'write', decision: 'deny', outcome: 'denied' },
      {},
      { clearance: 'always_allowed', outcome: 'ok' },
      { clearance: 'writes_paused', outcome: 'not_run' },
      { tool: 'no_such_tool', outcome: 'not_run' },
    ]);
    const time = expect.stringMatching(/^\d{4}-.*Z$/);
    expect(records[2]).toEqual({
      id: card.toolCallId,
      tenant_id: 'default',
      visitor_id: 'visitor',
      role: 'owner',
      chat_id: 'chat',
      channel: 'chat',
      tool: 'warehouse__reorder',
      source: { kind: 'app', name: 'Warehouse' },
      client_id,
      read_only: false,
      arguments: { units: 5 },
      asked_because: 'app_tool',
      decision: 'always_allow',
      clearance: 'approved',
      outcome: 'ok',
      duration_ms: 0,
      created_at: time,
      updated_at: time,
    });

    const found = async (query) =>
      (await tenant.audit(query)).data.map(({ id }) => records.findIndex((r) => r.id === id));
    expect(await found({ client_id, outcome: 'ok' })).toEqual([3, 2]);
    expect(await found({ since: records[1].created_at, until: records[3].created_at })).toEqual([2, 1]);
    expect(await found({ visitor_id: 'other' })).toEqual([]);
    expect((await client.tenant('other').audit()).data).toEqual([]);
  });

  it('files a card that has expired under not run, though its chat is never opened again', async () => {
    const advance = stopClock();
    const { visitor, client } = await startPlatform();
    await visitor.say('refund_order {"order":7}');
    const counts = () =>
      Promise.all(
        ['waiting', 'not_run'].map(async (outcome) => (await client.tenant('default').audit({ outcome })).data.length),
      );
    advance(24 * 3_600_000 - 1);
    expect(await counts()).toEqual([1, 0]);
    advance(1);
    expect(await counts()).toEqual([0, 1]);
  });

  it('closes the cards of a chat that is deleted', async () => {
    const { visitor, client } = await startPlatform();
    await visitor.say('refund_order {"order":7}');
    await visitor.request('DELETE', '/sveda/chat-histories/chat');
    expect((await client.tenant('default').audit()).data).toMatchObject([{ outcome: 'not_run' }]);
  });
});
