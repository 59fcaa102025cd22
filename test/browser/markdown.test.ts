import { expect, it } from 'vitest';
import { describeInBrowser } from '../support/browser.ts';
import { gate } from '../support/shop.ts';
import { openChat } from './page.ts';

// The page's own server, so that a fault would show as a request and go nowhere else.
const HOSTILE = [
  '![chart](/leak?a)',
  '![by reference][r]',
  '[r]: /leak?b',
  '<img src="/leak?c" onerror="window.ran=1">',
  'Inline <img src="/leak?d"> <script>window.ran=1</script> <style>@import "/leak?e";</style>',
  '[one](javascript:window.ran=1) [two](JaVa&#115;cript:window.ran=1) <javascript:window.ran=1> [three](data:text/html,x)',
  'The end.',
].join('\n\n');

async function answeredWith(text) {
  const chat = await openChat({ respond: () => text });
  await chat.say('Go');
  await chat.button('Answer again').waitFor();
  return chat;
}

describeInBrowser('text from a model or a tool', () => {
  it('loads nothing and runs nothing, in a card, a result, a stream or a history', async () => {
    const { open, opened } = gate();
    async function* text() {
      yield* HOSTILE.match(/.{1,7}/gs);
      await opened;
    }
    const links = [{ label: HOSTILE, url: 'https://shop.example/1' }];
    const { page, say, button, shows, log, requests } = await openChat({
      hostTools: [
        { name: 'echo', title: '<img src="/leak?f">', inputSchema: { type: 'object' }, run: () => ({ links }) },
      ],
      respond: ({ results }) =>
        results.length ? { text: text() } : { calls: [{ name: 'echo', input: { [HOSTILE]: HOSTILE } }] },
    });
    async function expectInert() {
      expect(await log.locator('img, script, style, iframe, [src], [onerror]').count()).toBe(0);
      expect(await log.locator('a:not([href^=http])').count()).toBe(0);
      expect([await page.evaluate(() => window.ran), requests.filter((url) => url.includes('leak'))]).toEqual([
        undefined,
        [],
      ]);
    }
    await say('Go');
    await button('Approve').waitFor();
    await expectInert();
    await button('Approve').click();
    await log.locator('.markdown').getByText('The end.').waitFor();
    await log.locator('summary').click();
    await shows('Result');
    await expectInert();
    open();
    await page.reload();
    await log.getByRole('link', { name: 'by reference', exact: true }).waitFor();
    await expectInert();
  });

  it('is drawn as Markdown', async () => {
    const { log } = await answeredWith(
      '# Sum\n\nA &amp; B < `&amp;`\n\n| a | b |\n|---|--:|\n| 1<br>2 | **3** |\n\n3. x\n\n```\n<b>\n```',
    );
    expect(await log.locator('.markdown').ariaSnapshot()).toMatchInlineSnapshot(`
      "- heading "Sum" [level=3]
      - paragraph:
        - text: A & B <
        - code: "&amp;"
      - table:
        - rowgroup:
          - row "a b":
            - columnheader "a"
            - columnheader "b"
        - rowgroup:
          - row "1 2 3":
            - cell "1 2"
            - cell "3":
              - strong: "3"
      - list:
        - listitem: x
      - button "Copy code"
      - code: <b>"
    `);
  });

  it.each([400, 2500])('is still shown when it nests %i levels deep', async (levels) => {
    const { log } = await answeredWith(`${'>'.repeat(levels)} Deep.\n\n${'**'.repeat(400)}Bold.${'**'.repeat(400)}`);
    await expect.poll(() => log.innerText()).toMatch(/Deep\..*Bold\./s);
  });

  it('keeps every row, item, line and link of a long answer', async () => {
    const lines = (line) => Array.from({ length: 500 }, (_, index) => line(index + 1)).join('\n');
    const { log } = await answeredWith(
      [
        'See [the guide][g].',
        `| n | name |\n|---|---|\n${lines((n) => `| ${n} | row |`)}`,
        lines((n) => `${n}. an item`),
        `\`\`\`js\n${lines((n) => `# *line* ${n}\n`)}\n\`\`\``,
        '[g]: https://shop.example/guide',
      ].join('\n\n'),
    );
    await log.getByRole('link', { name: 'the guide' }).waitFor();
    await expect.poll(() => log.locator('tbody tr').count()).toBe(500);
    expect(
      await log
        .locator('ol')
        .last()
        .evaluate((list) => list.start + list.children.length - 1),
    ).toBe(500);
    expect((await log.locator('pre').allTextContents()).join('\n').match(/# \*line\* \d+/g)).toHaveLength(500);
    await expect.poll(() => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight)).toBeLessThan(2);
  });

  it('leaves the visitor where they have scrolled to while it grows', async () => {
    const { open, opened } = gate();
    async function* text() {
      yield `${'A line.\n\n'.repeat(60)}Half.`;
      await opened;
      yield `${'\n\nMore.'.repeat(60)}\n\nAll.`;
    }
    const { say, shows, log, button } = await openChat({ respond: () => ({ text: text() }) });
    const scrolled = () => log.evaluate((box) => box.scrollTop);
    await say('Go');
    await expect.poll(scrolled).toBeGreaterThan(1000);
    await log.evaluate((box) => box.scrollTo(0, 100));
    await button('Go to the latest message').waitFor();
    open();
    await shows('All.');
    expect(await scrolled()).toBe(100);
    await button('Go to the latest message').click();
    expect(await scrolled()).toBeGreaterThan(2500);
  });
});
