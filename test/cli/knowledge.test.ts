import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sample } from '../files/support.ts';
import { startHelp } from '../support/knowledge.ts';
import { COMMAND, HOST_KEY, temporaryFolder } from '../support/turnpike.ts';

async function startSync() {
  const help = await startHelp({ articles: {} });
  const folder = temporaryFolder();
  const run = (args, input = '') =>
    new Promise((resolve) => {
      const options = { cwd: folder, env: { TURNPIKE_HOST_API_KEY: HOST_KEY } };
      const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile(process.execPath, [COMMAND, ...args], options, done).stdin.end(input);
    });
  return {
    ...help,
    folder,
    run,
    sync: (...args) => run(['knowledge', 'sync', '--server', help.turnpike.url, ...args]),
    write(files) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), content);
      }
    },
    stored: async (owner = help.host) =>
      (await owner.knowledge.list()).data.map(({ id, title, url }) => [id, title, url]),
  };
}

async function serveSite(pages) {
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const page = pages[url];
    if (page?.location) response.writeHead(301, page).end();
    else
      response
        .writeHead(page ? 200 : 503, { 'content-type': url.includes('.xml') ? 'text/xml' : 'text/html' })
        .end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

const PAGE = `<!doctype html><title>Billing | Acme</title><nav>Pricing menu</nav><main><h1>Billing</h1><p>We bill monthly.
<h2 id="vat-2">VAT <a class="headerlink" href="#vat-2">¶</a></h2><p>Enter your zebra number.<pre># not a heading</pre></main>
<footer>Copyright</footer>`;

describe('turnpike knowledge sync', { timeout: 120_000 }, () => {
  it('reads a folder as people keep one, sends only what changed, and deletes what is gone', async () => {
    const { sync, write, folder, stored, host } = await startSync();
    write({
      'help/index.md': 'Welcome\n=======\n\nStart here. <!-- The launch is secret. -->',
      'help/Billing & tax/Refund times.MD': '\ufeff---\r\ntitle: Refunds\r\n---\r\n## Cards\r\nFive days.\r\n',
      'help/moved.md': '---\nslug: /elsewhere\n---\n# Moved\nIt is here.',
      'help/page.html': PAGE,
      'help/offer.docx': sample('offer.docx'),
      'help/draft.md': '---\ndraft: true\n---\nNot yet.',
      'help/empty.md': '',
      'help/logo.png': sample('red.png'),
      'help/site.css': 'a {}',
      'help/.git/notes.md': 'Hidden.',
      'private.md': 'Outside.',
    });
    symlinkSync(join(folder, 'private.md'), join(folder, 'help/link.md'));
    const args = ['help/', '--base-url', 'https://help.example/en'];
    expect(await sync(...args)).toMatchObject({ code: 0, stdout: expect.stringContaining('5 added, 0 changed') });
    expect((await stored()).sort()).toEqual([
      ['Billing & tax/Refund times.MD', 'Refunds', 'https://help.example/en/Billing%20%26%20tax/Refund%20times'],
      ['index.md', 'Welcome', 'https://help.example/en/'],
      ['moved.md', 'Moved', 'https://help.example/en/elsewhere'],
      ['offer.docx', expect.any(String), 'https://help.example/en/offer.docx'],
      ['page.html', 'Billing', 'https://help.example/en/page.html'],
    ]);
    expect((await host.knowledge.get('index.md')).text).not.toContain('secret');

    write({ 'help/index.md': '# Welcome\nChanged.', 'help/moved.md': Buffer.from('Caf\xe9', 'latin1') });
    rmSync(join(folder, 'help/offer.docx'));
    const counts = '0 added, 1 changed, 2 unchanged, 1 deleted, 2 skipped, 1 failed';
    expect((await sync(...args, '--dry-run')).stdout).toContain(counts);
    expect(await sync(...args)).toEqual({
      code: 1,
      stdout: expect.stringContaining(counts),
      stderr: expect.stringContaining('failed: moved.md: Line 1 is not valid UTF-8'),
    });
    expect((await host.knowledge.get('moved.md')).text).toContain('It is here.');
    expect(await stored()).toHaveLength(4);
  });

  it('sends nothing that Hugo, Jekyll or MDX would not publish', async () => {
    const { sync, write, stored, host } = await startSync();
    write({
      'help/draft.md': '+++\ndate = 2026-01-01T10:00:00Z\ndraft = true\n+++\nPrices double.',
      'help/broken.md': '+++\ndraft = yes\n+++\nPrices double.',
      'help/_drafts/plan.md': 'Prices double.',
      'help/hugo.md': "+++\r\ntitle = 'Refunds'\r\n+++\r\nFive days.",
      'help/page.mdx': 'One{/* secret */}, two{% comment %}\nsecret{% endcomment %}, `{/* code */}`.',
    });
    expect(await sync('help')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('broken.md: Its front matter'),
    });
    expect((await stored()).sort()).toEqual([
      ['hugo.md', 'Refunds', null],
      ['page.mdx', 'page', null],
    ]);
    expect((await host.knowledge.get('page.mdx')).text).toBe('One, two, `{/* code */}`.');
  });

  it("changes nothing for a wrong folder or an empty tenant, and keeps a tenant's articles apart", async () => {
    const { sync, write, stored, host } = await startSync();
    write({ 'help/a.md': 'One.', 'own/b.txt': 'Two.', 'pictures/c.png': sample('red.png') });
    await sync('help');
    await sync('own', '--tenant', 'north');
    for (const [args, message] of [
      [['pictures'], 'No article was found'],
      [['missing'], 'The folder cannot be read'],
      [['own', '--tenant', ''], '--tenant is empty'],
      [['own', '--base-url', 'help.example'], '--base-url: must be a URL'],
    ]) {
      expect(await sync(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    }
    expect([await stored(), await stored(host.tenant('north'))]).toEqual([
      [['a.md', 'a', null]],
      [['b.txt', 'b', null]],
    ]);
  });

  it("reads a sitemap's own pages, without their menus, and keeps one that is down", async () => {
    const { sync, host, stored } = await startSync();
    const pages = { '/billing': { location: '/billing/' }, '/billing/': PAGE, '/faq': '<title>FAQ</title><p>Ask us.' };
    const [{ origin }, other] = [await serveSite(pages), await serveSite({ '/': PAGE })];
    const listed = (root, item, urls) =>
      `<?xml version="1.0"?><${root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${urls.map((url) => `<${item}><loc> ${url} </loc></${item}>`).join('')}</${root}>`;
    pages['/away'] = { location: `${other.origin}/` };
    pages['/sitemap.xml'] = listed('sitemapindex', 'sitemap', [`${origin}/a.xml.gz`, `${origin}/sitemap.xml`]);
    const urls = [`${origin}/billing`, `${origin}/faq`, `${origin}/away`, `${other.origin}/`];
    pages['/a.xml.gz'] = gzipSync(listed('urlset', 'url', urls));

    expect((await sync(`${origin}/sitemap.xml`)).stdout).toMatch(/2 added.* 2 failed/);
    expect(other.requests).toEqual([]);
    expect((await host.knowledge.search('zebra')).passages).toMatchObject([
      { title: 'Billing › VAT', url: `${origin}/billing#vat-2`, text: expect.stringContaining('# not a heading') },
    ]);
    expect((await host.knowledge.get(urls[0])).text).not.toMatch(/menu|Copyright/);

    pages['/faq'] = undefined;
    expect((await sync(`${origin}/sitemap.xml`)).stderr).toContain('/faq: The server answered HTTP 503.');
    expect((await stored()).map(([, title]) => title)).toEqual(['Billing', 'FAQ']);
    expect((await sync(`${origin}/billing`)).stderr).toContain('It is no sitemap.');
  });

  it('gives turnpike chat numbered sources', async () => {
    const { sync, write, run, turnpike } = await startSync();
    write({ 'help/labels.md': '# Labels\nPrint one.' });
    await sync('help', '--base-url', 'https://help.example', '--extension', 'html');
    const { stdout } = await run(['chat', turnpike.url], 'label\n');
    expect(stdout).toMatch(/It is so!\[1\] Bye\.\n+\[1\] Labels: https:\/\/help\.example\/labels\.html\n/);
  });
});
