import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { expect, it } from 'vitest';
import { tasksOf } from '../platform/tasks/support.ts';
import { describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { temporaryFolder } from '../support/turnpike.ts';
import { inspect, LOOKS, openChat, runsScript } from './page.ts';

const MONTHS = `const rows = Array.from({ length: 12 }, (_, at) => ({
  month: '2026-' + String(at + 1).padStart(2, '0'), refunds: 900 + ((at * 7) % 5) * 410.5, fees: at === 4 ? null : at * 90 }));`;
const chart = (type, y) =>
  `show.chart({ type: '${type}', rows, x: 'month', y: ${JSON.stringify(y)}, title: 'A ${type} chart' });`;
const BARS = MONTHS + chart('bar', 'refunds');

const rewrites = (from, to) => (request) => {
  request.url = request.url.replace(from, to);
};

async function download(page, button) {
  const [file] = await Promise.all([page.waitForEvent('download'), button.click()]);
  return [file.suggestedFilename(), readFileSync(await file.path(), 'utf8')];
}

describeInBrowser('an artifact', () => {
  it('that is a table sorts all of 50,000 rows, and downloads with its formulas as text', async () => {
    const { page, say, button, shows, requests } = await openChat({
      scripts: true,
      respond: ({ lastUserText, ...request }) =>
        lastUserText.startsWith('Hi')
          ? 'Hello.'
          : runsScript(`const notes = ['=SUM(A1)', '<img src=x>', 'a "b"\\n@c'];
              show.table(Array.from({ length: 50000 }, (_, at) => ({ id: at - 1, note: notes[at] })), { title: 'Orders' });`)(
              request,
            ),
    });
    await say('Hi');
    await shows('Hello.');
    expect(requests.filter((url) => /artifacts|batch/.test(url))).toEqual([]);
    await say('List them');
    await shows('Rows 1–50 of 50,000');
    await shows('<img src=x>');
    await inspect(page, 'table');
    const [name, csv] = await download(page, button('Download CSV'));
    expect([name, csv.split('\r\n').length]).toEqual(['Orders.csv', 50_002]);
    expect(csv.split('\r\n', 4)).toEqual([
      '\uFEFF"id","note"',
      `"-1","'=SUM(A1)"`,
      '"0","<img src=x>"',
      `"1","a ""b""\n'@c"`,
    ]);
    await button('id').press('Enter');
    await button('id').press('Enter');
    await button('Next rows').click();
    expect(await page.locator('td').first().innerText()).toBe('49948');
  });

  it.each(LOOKS)('that is a chart has a legend and its data, also after a reload: %s', async (look, browser) => {
    const both = ['refunds', 'fees'];
    const { page, say, shows } = await openChat({
      browser,
      scripts: true,
      respond: runsScript(MONTHS + chart('bar', both) + chart('line', both) + chart('pie', 'refunds')),
    });
    await say('Chart refunds');
    await shows('Done.');
    await page.reload();
    for (const [type, mark, marks, legend] of [
      ['pie', '.ct-slice-pie', 8, /^2026-03 \(12\.8%\).*Other/s],
      ['line', '.ct-point', 23, /refunds\s+fees/],
      ['bar', '.ct-bar', 23, /refunds\s+fees/],
    ]) {
      const figure = page.getByRole('figure', { name: `A ${type} chart` });
      await figure.scrollIntoViewIfNeeded();
      await expect.poll(() => figure.getByRole('img').locator(mark).count()).toBe(marks);
      expect(await figure.getByRole('list').innerText()).toMatch(legend);
      if (process.env.SCREENSHOTS) await figure.screenshot({ path: `${process.env.SCREENSHOTS}/${type}-${look}.png` });
    }
    await page.getByText('Data', { exact: true }).first().click();
    await page.getByRole('row', { name: '2026-02 1721 90' }).waitFor();
    await inspect(page, `chart-data-${look}`);
  });

  it('that is a file downloads as it is, apart from the formulas of a CSV', async () => {
    const text = 'a,=1+1,-2.5\n"@x, y";é';
    const { page, say, button } = await openChat({
      scripts: true,
      respond: runsScript(`for (const name of ['a.txt', 'a.csv']) show.file(name, ${JSON.stringify(text)});`),
    });
    await say('Export');
    const saved = (name) => download(page, button('Download', page.getByRole('figure', { name })));
    expect(await saved('a.txt')).toEqual(['a.txt', text]);
    expect(await saved('a.csv')).toEqual(['a.csv', `a,'=1+1,-2.5\n"'@x, y";é`]);
  });

  it('can be tried again after an outage, and says so when it is no longer kept', async () => {
    const { page, say, button, shows, relay } = await openChat({ scripts: true, respond: runsScript(BARS) });
    relay.intercept = (request, response) => request.url.includes('artifacts') && offline(request, response);
    await say('Chart refunds');
    await shows('Done.');
    await shows('This could not be loaded.');
    relay.intercept = undefined;
    await button('Try again').click();
    await page.locator('.ct-bar').first().waitFor({ state: 'attached' });

    relay.intercept = rewrites('/sveda/artifacts/', '$&gone');
    await page.reload();
    await shows('This is no longer kept.');
    expect(await button('Try again').count()).toBe(0);
  });

  it('of a scheduled run is in the inbox', async () => {
    const { page, field, turnpike } = await openChat({ scripts: true, respond: runsScript(BARS) });
    await field.waitFor();
    await tasksOf(turnpike, 'ada').runOnce('Chart refunds');
    await page.getByRole('button', { name: /^Inbox/ }).click();
    await expect.poll(() => page.locator('.run .ct-bar').count()).toBe(12);
    await inspect(page, 'inbox-chart');
  });

  it('loads its code for a classic script from another origin, under a path', async () => {
    const { page, say, relay, requests } = await openChat({
      scripts: true,
      respond: runsScript(BARS),
      scriptTag: (origin) => `<script src="${origin}/assistant/turnpike-chat.js"></script>`,
      intercept: rewrites('/assistant', ''),
    });
    await say('Chart refunds');
    await expect.poll(() => page.locator('.ct-bar').count()).toBe(12);
    expect(requests.filter((url) => url.startsWith(relay.url) && !url.includes('/assistant/'))).toEqual([]);
  });

  it("loads its code from a host's own bundle", async () => {
    const root = temporaryFolder();
    const element = fileURLToPath(new URL('../../dist/web/turnpike-chat.js', import.meta.url));
    writeFileSync(join(root, 'main.js'), `import ${JSON.stringify(element)};`);
    const { output } = await build({
      root,
      configFile: false,
      logLevel: 'error',
      build: { write: false, rolldownOptions: { input: join(root, 'main.js') } },
    });
    const { page, say, relay, requests } = await openChat({
      scripts: true,
      respond: runsScript(BARS),
      hostScripts: Object.fromEntries(output.map(({ fileName, code }) => [`/${fileName}`, code])),
      script: 'addEventListener("load", () => (chat.origin = document.querySelector("[data-origin]").dataset.origin))',
      scriptTag: (origin) => `<script type="module" data-origin="${origin}" src="/${output[0].fileName}"></script>`,
    });
    await say('Chart refunds');
    await expect.poll(() => page.locator('.ct-bar').count()).toBe(12);
    expect(requests.filter((url) => url.startsWith(`${relay.url}/turnpike-`))).toEqual([]);
  });
});
