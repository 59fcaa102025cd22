import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { startHostRoute, startTasks } from '../test/platform/tasks/support.ts';
import { HOST_KEY as hostKey } from '../test/support/turnpike.ts';

it("the standardwebhooks package verifies the host's webhook", async () => {
  const { url, received } = await startHostRoute();
  const { runOnce } = await startTasks({ hostWebhookUrl: url });
  const run = await runOnce('Grüße');
  await expect.poll(() => received).toHaveLength(1);
  const [{ raw, headers }] = received;

  const webhook = new Webhook(Buffer.from(hostKey).toString('base64'));
  expect(webhook.verify(raw, headers)).toMatchObject({ type: 'run.completed', data: run });
  expect(() => webhook.verify(`${raw} `, headers)).toThrow('No matching signature');
});
