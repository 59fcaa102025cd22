import { createHmac } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { stopClock } from '../../support/apps.ts';
import { gate } from '../../support/shop.ts';
import { HOST_KEY } from '../../support/turnpike.ts';
import { startHostRoute, startTasks } from './support.ts';

async function startHooked(answer, webhooks = {}) {
  const { url, received } = await startHostRoute(answer);
  const shop = await startTasks({ hostWebhookUrl: url, limits: { webhooks: { retryMs: 1, ...webhooks } } });
  return { ...shop, received, undelivered: async () => (await shop.client.webhooks.undelivered()).data };
}

describe("the host's webhook", () => {
  it('holds the run, and is signed over its id, time and body', async () => {
    const { runOnce, received, client } = await startHooked(() => 204);
    const run = await runOnce('Grüße');
    await expect.poll(() => received).toMatchObject([{ type: 'run.completed', data: run }]);
    const [{ raw, headers }] = received;
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${raw}`;
    expect(headers['webhook-signature']).toBe(`v1,${createHmac('sha256', HOST_KEY).update(signed).digest('base64')}`);
    expect(client.verify(Buffer.from(raw), new Headers(headers)).data).toEqual(run);
    expect(() => client.verify(`${raw} `, headers)).toThrow('not signed');
    expect(() => client.verify(raw, {})).toThrow('not signed');
    expect(() => client.verify(JSON.parse(raw), headers)).toThrow('as it arrived');
    stopClock()(6 * 60_000);
    expect(() => client.verify(raw, headers)).toThrow('5 minutes');
  });

  it('is sent again under one id, also after a restart', async () => {
    const { runOnce, received, turnpike, undelivered } = await startHooked(
      (_event, index) => [500, 302, gate().opened][index] ?? 200,
    );
    await runOnce('Hi');
    await expect.poll(() => received).toHaveLength(3);
    await turnpike.restart();
    await expect.poll(undelivered).toEqual([]);
    expect(received).toHaveLength(4);
    expect(new Set(received.map(({ headers, raw }) => headers['webhook-id'] + raw)).size).toBe(1);
  });

  it('is given up in the end, and kept until the host asks for it again', async () => {
    const { runOnce, client, undelivered } = await startHooked((_event, index) => (index < 2 ? 503 : 200), {
      attempts: 2,
    });
    await runOnce('Hi');
    const last_error = 'The recipient answered HTTP 503.';
    await expect.poll(undelivered).toMatchObject([{ attempts: 2, next_attempt_at: null, last_error }]);
    await client.webhooks.retry((await undelivered())[0].id);
    await expect.poll(undelivered).toEqual([]);
  });

  it('has few deliveries under way at once, and works off its backlog', async () => {
    const { open, opened } = gate();
    const { runOnce, received, undelivered } = await startHooked(() => opened);
    await Promise.all(Array.from({ length: 20 }, () => runOnce('Hi')));
    await expect.poll(() => received).toHaveLength(8);
    open(204);
    await expect.poll(undelivered).toEqual([]);
    expect(new Set(received.map(({ data }) => data.id)).size).toBe(20);
  });
});
