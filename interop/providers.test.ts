import { expect, it } from 'vitest';
import { dataUrl, sample } from '../test/files/support.ts';
import { apiAt } from '../test/support/api.ts';
import { startMcpServer } from '../test/support/mcp.ts';
import { startModel } from '../test/support/model.ts';
import { getOrder, obey } from '../test/support/shop.ts';
import { HOST_KEY, temporaryFolder } from '../test/support/turnpike.ts';
import { inInterop, SUITE_PATH } from './support/paths.ts';
import { startProgram } from './support/programs.ts';

it.each(['anthropic', 'openai', 'google'])('a model from @ai-sdk/%s 4 sees an image and calls a tool', async (wire) => {
  const [model, server] = await Promise.all([startModel(obey, { wire }), startMcpServer({ tools: [getOrder] })]);
  const options = JSON.stringify({ setting: model.setting, hostApiKey: HOST_KEY, dataDir: temporaryFolder() });
  const program = startProgram(['node', inInterop('support/serve-sdk-model.js'), options], { PATH: SUITE_PATH });
  const { url, node, spec } = JSON.parse(await program.readLine());
  expect(spec).toBe('v4');
  if (process.platform === 'linux') expect(node).toMatch(/^v24\./);

  const visitor = await apiAt(url, HOST_KEY).visitor({ server });
  const image = sample('red.png');
  const parts = [
    { type: 'text', text: 'get_order {"order":7}' },
    { type: 'file', mediaType: 'image/png', url: dataUrl(image, 'image/png') },
  ];
  const turn = await visitor.turn({ messages: [{ role: 'user', parts }] });

  expect([turn.error, turn.notices, model.refusals]).toEqual([undefined, [], []]);
  expect(turn.text).toBe('Done.');
  expect(model.requests[1]).toMatchObject({
    images: [{ mediaType: 'image/png', data: image.toString('base64') }],
    results: [expect.stringContaining('shipped')],
  });
});
