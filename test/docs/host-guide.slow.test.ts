import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { partsOf } from '../browser/page.ts';
import { describeInBrowser, openPage } from '../support/browser.ts';
import { at, read } from '../support/manual.ts';
import { startModel } from '../support/model.ts';
import { obey } from '../support/shop.ts';
import { temporaryFolder } from '../support/turnpike.ts';

it('shows the example as it is, in under 40 lines', () => {
  const samples = [...read('docs/hosts.md').matchAll(/```(?:js|html)\n(.*?)\n```/gs)].map(([, code]) => code);
  const example = read('examples/express/assistant.mjs') + read('examples/express/server.mjs');
  for (const sample of samples) expect(example).toContain(sample);
  expect(samples.join('\n').split('\n').length).toBeLessThan(40);
});

describeInBrowser('the Express example', () => {
  it('refunds an order once it is approved', async () => {
    const model = await startModel((request) =>
      request.results[0] ? request.results[0].split('\n')[1] : obey(request),
    );
    const server = spawn(process.execPath, [at('examples/express/server.mjs')], {
      cwd: temporaryFolder(),
      env: { ...model.env, PORT: '0' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void server.kill());
    const { page, problems } = await openPage();
    await page.goto(String(await once(server.stdout, 'data')).trim());
    const { button, say, shows } = partsOf(page);

    await page.locator('turnpike-chat').getByRole('button').click();
    await say('list_orders {}');
    await shows('"status":"paid"');
    await say('refund_order {"id":1042}');
    await button('Approve').click();
    await shows('"status":"refunded"');
    expect(problems).toEqual([]);
  });
});
