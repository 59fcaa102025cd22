import { expect, it, vi } from 'vitest';
import { startModel } from '../../support/model.ts';
import { API_TOKEN, fileWith, startRestApi, TICKETS } from '../../support/rest-api.ts';
import { obey } from '../../support/shop.ts';
import { spawnTurnpike, temporaryFolder } from '../../support/turnpike.ts';

it('a large document at a URL is read on a thread, and one that is broken leaves the last good one', async () => {
  const padding = 'x'.repeat(500_000);
  let document: unknown = { ...TICKETS, 'x-padding': padding };
  const [model, api] = await Promise.all([
    startModel(obey),
    startRestApi(({ url }) => ({ body: url === '/openapi.json' ? document : [{ id: 7 }] })),
  ]);
  const folder = temporaryFolder();
  const apis = [{ name: 'Helpdesk', spec: `${api.url}/openapi.json`, baseUrl: api.url }];
  fileWith({ apis, chatTasks: false, limits: { host: { cacheMs: 1 } } }, 'turnpike.yaml', folder);
  const turnpike = await spawnTurnpike(model.env, folder);
  const visitor = await turnpike.visitor({ host_api_token: API_TOKEN });
  const listed = async () => (await visitor.say('listTickets {}')).results[0].output.body;
  expect(await listed()).toEqual([{ id: 7 }]);

  document = { padding };
  const warning = expect.objectContaining({ keptLastGood: true, detail: expect.stringContaining('says neither') });
  await vi.waitFor(async () => {
    await listed();
    expect(turnpike.logs).toContainEqual(warning);
  }, 20_000);
  expect(await listed()).toEqual([{ id: 7 }]);
});
