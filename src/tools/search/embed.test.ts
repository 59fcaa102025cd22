import { expect, it, onTestFinished } from 'vitest';
import { createEgress } from '../../infra/egress/index.ts';
import { createEmbed } from './embed.ts';

it('keeps to its deadline while the connection is still being opened', async () => {
  const egress = createEgress({ devNetworks: [], resolve: () => new Promise(() => {}) });
  onTestFinished(() => egress.close());
  const setting = { id: 'compatible/mock', baseUrl: 'https://stalled.test/v1', apiKey: 'none' };
  const embed = createEmbed(setting, {}, egress.dispatcher('internal'));
  await expect(embed(['refund'], AbortSignal.timeout(20))).rejects.toMatchObject({ name: 'TimeoutError' });
});
