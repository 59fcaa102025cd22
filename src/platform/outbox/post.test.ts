import { expect, it, onTestFinished } from 'vitest';
import { createEgress } from '../../infra/egress/index.ts';
import { postJson } from './post.ts';

it('keeps to its deadline while the connection is still being opened', async () => {
  const egress = createEgress({ devNetworks: [], resolve: () => new Promise(() => {}) });
  onTestFinished(() => egress.close());
  const address = { url: 'https://stalled.test/', reach: 'public', headers: {} };
  expect(await postJson(egress, address, '{}', AbortSignal.timeout(20))).toEqual({
    status: 0,
    failure: 'did not answer in time',
  });
});
