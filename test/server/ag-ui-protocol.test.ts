import { describe, expect, it } from 'vitest';
import { stopClock } from '../support/apps.ts';
import { REFUND } from '../support/front-ends.ts';
import { startShop } from '../support/shop.ts';

const user = (content, id = 'u') => ({ id, role: 'user', content });

/** Posts runs as any client of the specification might, without the reference client's own checks. */
async function start(options?) {
  const shop = await startShop(options);
  async function run(messages, more = {}) {
    const response = await fetch(`${shop.turnpike.url}/chat/ag-ui`, {
      method: 'POST',
      headers: { authorization: `Bearer ${shop.visitor.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ threadId: 'chat', runId: 'run', messages, ...more }),
    });
    const text = await response.text();
    expect(response.status, text).toBe(200);
    const events = Array.from(text.matchAll(/^data: (.*)$/gm), ([, data]) => JSON.parse(data));
    const notices = events.filter(({ name }) => name === 'notice').map(({ value }) => value);
    return { ...events.at(-1), notices };
  }
  return { ...shop, run };
}

const ANSWERED = { id: 'a', role: 'assistant', content: '' };

describe('a run in AG-UI', () => {
  it('is served with other roles, a newer version and any forwardedProps', async () => {
    const { run, model } = await start();
    const messages = [user('Hi'), { id: 'p', role: 'activity', activityType: 'plan', content: {} }, { role: 'later' }];
    const { outcome } = await run(messages, { protocolVersion: '1.7', forwardedProps: 'anything' });
    expect([outcome.type, model.requests[0].lastUserText]).toEqual(['success', expect.stringContaining('Hi')]);
  });

  it.each([
    ['max_steps', { limits: { steps: 1 } }],
    ['length', { respond: () => ({ text: 'Half', end: 'length' }) }],
  ])('that ends at %s is cancelled, not a success', async (status, options) => {
    const { run } = await start(options);
    expect(await run([user('get_order {"order":7}')])).toMatchObject({
      outcome: { type: 'cancelled' },
      metadata: { status },
    });
  });

  it('goes on without a part that it cannot use, and tells both sides why', async () => {
    const { run, model } = await start();
    const parts = [
      { type: 'image', source: { type: 'url', value: 'https://files.example/a.png' } },
      { type: 'document', source: { type: 'file', value: 'file-1', provider: 'openai' } },
      { type: 'audio', source: { type: 'data', value: 'AAAA', mimeType: 'audio/wav' } },
    ];
    const { outcome, notices } = await run([user([{ type: 'text', text: 'See' }, ...parts])]);
    expect(outcome.type).toBe('success');
    for (const [index, cause] of ['never fetched', 'No such file', 'binary file'].entries()) {
      expect([notices[index].message, model.requests[0].lastUserText]).toEqual(
        Array(2).fill(expect.stringContaining(cause)),
      );
    }
  });

  it("takes a tool's result that holds a picture", async () => {
    const { run, model } = await start();
    const tools = [{ name: 'screenshot', description: '' }];
    const [toolCallId] = (await run([user('screenshot {}')], { tools })).outcome.pendingToolCallIds;
    const picture = { type: 'image', source: { type: 'data', value: 'AA', mimeType: 'image/png' } };
    await run([{ id: 't', role: 'tool', toolCallId, content: [{ type: 'text', text: 'Taken.' }, picture] }], { tools });
    expect(model.requests[1].results[0]).toMatch(/Taken\..*cannot read it/s);
  });

  it('warns of an answer to an unknown interrupt, and keeps the true one open', async () => {
    const { run, server } = await start();
    const { outcome } = await run([user(REFUND)]);
    const resume = [{ interruptId: 'none', status: 'resolved', payload: { approved: true } }];
    expect(await run([ANSWERED], { resume })).toMatchObject({ outcome, notices: [{ code: 'unknown_approval' }] });
    expect(server.calls).toEqual([]);
  });

  it('moves past an interrupt that has expired', async () => {
    const { run, server } = await start({ limits: { approvalLifetimeMs: 60_000 } });
    const advance = stopClock();
    const [{ id }] = (await run([user(REFUND)])).outcome.interrupts;
    advance(61_000);
    const { outcome } = await run([ANSWERED], { resume: [{ interruptId: id, status: 'cancelled' }] });
    expect([outcome.type, server.calls]).toEqual(['success', []]);
  });
});
