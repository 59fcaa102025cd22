import { join } from 'node:path';
import { imageMeta } from 'image-meta';
import { expect, it } from 'vitest';
import { openChat } from '../browser/page.ts';
import { accessibilityViolations, describeInBrowser } from '../support/browser.ts';
import { offline } from '../support/relay.ts';
import { gate } from '../support/shop.ts';
import { sample } from './support.ts';

async function open(options = {}) {
  const chat = await openChat(options);
  const { page, field, button } = chat;
  await field.waitFor();
  const tray = page.getByRole('list', { name: 'Attached files' });
  return {
    ...chat,
    pending: () => tray.getByRole('listitem').allTextContents(),
    /** With the keyboard alone. A file is a sample's name, or `[name, content]`. */
    async pick(...files) {
      const chooser = page.waitForEvent('filechooser');
      await button('Attach files').press('Enter');
      const named = files.map((file) => (Array.isArray(file) ? file : [file, sample(file)]));
      await (await chooser).setFiles(
        named.map(([name, content]) => ({ name, mimeType: '', buffer: Buffer.from(content) })),
      );
    },
    /** Holds uploads back until the result is called. */
    async holdUploads() {
      const { open, opened } = gate();
      await page.route('**/documents/extract*', (route) => opened.then(() => route.continue()));
      return open;
    },
    async check(name) {
      if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `files-${name}.png`) });
      expect(await accessibilityViolations(page)).toEqual([]);
    },
  };
}

describeInBrowser('files in <turnpike-chat>', () => {
  it('are picked, explained, removed and sent, and are there after a reload', async () => {
    const chat = await open({ limits: { files: { chars: 120 } } });
    const { page, field, button, model, pending } = chat;
    const release = await chat.holdUploads();
    await chat.pick('report.docx', 'legacy.doc', 'red.png', [`<b>${'long name '.repeat(9)}.csv`, 'a,b']);
    await expect.poll(pending).toContain('report.docx Reading…');
    await chat.check('reading');
    release();
    await expect.poll(async () => (await pending()).join(), { timeout: 25_000 }).not.toContain('Reading');
    expect(await pending()).toEqual([
      'report.docx It is too long, so the assistant sees only its start.',
      expect.stringContaining('Word 97-2003'),
      'red.png ',
      expect.stringMatching(/^<b>long/),
    ]);
    await chat.check('ready');

    await button('Remove legacy.doc').press('Enter');
    await page.keyboard.type('Compare them');
    await page.keyboard.press('Enter');
    await chat.shows('Hello.');
    expect([await pending(), await field.inputValue()]).toEqual([[], '']);
    expect(model.requests).toMatchObject([
      { lastUserText: expect.stringMatching(/30 days.*a,b.*Compare/s), images: [{}] },
    ]);
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.reload();
    await chat.shows('Only its start was read.');
    await chat.check('sent');
  });

  it('send a GIF as JPEG, which every model takes', async () => {
    const { pick, pending, button, shows, model } = await open();
    await pick('red.gif');
    await expect.poll(pending).toEqual(['red.gif ']);
    await button('Send').click();
    await shows('Hello.');
    expect(model.requests[0].images).toMatchObject([{ mediaType: 'image/jpeg' }]);
  });

  it.each([
    ['light', { colorScheme: 'light' }],
    ['phone', { colorScheme: 'dark', viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true }],
  ])("let the visitor pick how Excel's plain CSV reads: %s", async (look, browser) => {
    const { pick, pending, button, say, shows, model, check } = await open({ browser });
    await pick(['customers.csv', Buffer.from('Name;Total\r\nJosé Müller;5\r\n', 'latin1')]);
    await button('José Müller').waitFor();
    await check(`encoding-${look}`);
    await button('José Müller').click();
    await expect.poll(pending).toEqual(['customers.csv ']);
    await say('Who?');
    await shows('Hello.');
    expect(model.requests[0].lastUserText).toContain('José Müller');
  });

  it('tell two readings apart that differ only late in the file', async () => {
    const { pick, button, say, shows, model } = await open();
    const rows = `José\nMüller\nKöln\n${'plain\n'.repeat(50)}Dvo\xf8ák\n`;
    await pick(['names.txt', Buffer.from(rows, 'latin1')]);
    await button(/^José · Müller .*Dvoøák/)
      .first()
      .waitFor();
    await button(/^José · Müller .*Dvořák/).click();
    await say('Who?');
    await shows('Hello.');
    expect(model.requests[0].lastUserText).toContain('Dvořák');
  });

  it('show an image as a thumbnail, in the tray, after a reload and in its message', async () => {
    const { page, pick, pending, say, button, check } = await open();
    const isRed = (canvas) => {
      const [red, green] = canvas.getContext('2d').getImageData(50, 50, 1, 1).data;
      return red > 150 && green < 100;
    };
    await pick('red.png');
    await expect.poll(pending).toEqual(['red.png ']);
    await page.reload();
    await expect.poll(() => page.locator('.tray canvas').evaluate(isRed)).toBe(true);
    await say('What is it?');
    await button('Answer again').click();
    await button('History').click();
    await button('Back to the chat').click();
    await expect.poll(() => page.locator('.message canvas').evaluate(isRed)).toBe(true);
    await pick('red.gif');
    await expect.poll(pending).toEqual(['red.gif ']);
    await check('thumbnails');
  });

  it('take workbooks, slides and scans, which reach the model after a reload', async () => {
    const { page, pick, pending, say, shows, model, check } = await open();
    await pick('statement.xlsx', 'statement.ods', 'slides.pptx', 'scan.pdf');
    await expect.poll(async () => (await pending()).join(), { timeout: 40_000 }).toMatch(/scan.pdf (?!Reading)/);
    await page.reload();
    await expect.poll(pending).toHaveLength(4);
    await check('kinds');
    await say('Read them');
    await shows('Hello.');
    expect(model.requests[0].lastUserText).toMatch(/statement.xlsx.*statement.ods.*slides.pptx.*scan.pdf/s);
    expect(model.requests[0].images).not.toEqual([]);
  });

  it('are uploaded again after a failure', async () => {
    const { pick, pending, button, relay } = await open({ welcomeMessage: 'Welcome.' });
    relay.intercept = offline;
    await pick(['a.txt', 'Alpha']);
    await expect.poll(pending).toEqual([expect.stringContaining('cannot be reached')]);
    relay.intercept = undefined;
    await button('Try a.txt again').click();
    await expect.poll(pending).toEqual(['a.txt ']);
  });

  it('refuse a sixth when it is added, and take it once there is room', async () => {
    const { pick, pending, button, say, page, check } = await open();
    await pick(...[1, 2, 3, 4, 5, 6].map((number) => [`${number}.txt`, `Text ${number}`]));
    expect((await pending())[5]).toBe('6.txt The limit is 5 files for one message.');
    await say('Read these');
    await page.getByRole('alert').getByText('would lack 6.txt').waitFor();
    await check('sixth');
    await button('Remove 1.txt').click();
    await button('Try 6.txt again').click();
    await expect.poll(pending).toEqual(['2.txt ', '3.txt ', '4.txt ', '5.txt ', '6.txt ']);
  });

  it('are dropped and pasted, and a large photo is scaled down', async () => {
    const { page, field, button, pending, shows, model } = await open();
    const dataTransfer = await page.evaluateHandle(async () => {
      const canvas = new OffscreenCanvas(9000, 300);
      canvas.getContext('2d');
      const transfer = new DataTransfer();
      transfer.items.add(new File([await canvas.convertToBlob()], 'photo.png'));
      return transfer;
    });
    await field.dispatchEvent('dragover', { dataTransfer });
    await page.locator('[data-dropping]').waitFor();
    await field.dispatchEvent('drop', { dataTransfer });
    const paste = (name, types) =>
      field.evaluate(
        (target, { name, types }) => {
          const clipboardData = new DataTransfer();
          clipboardData.items.add(new File(['Pasted'], name));
          for (const type of types) clipboardData.setData(type, 'Cells');
          target.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
        },
        { name, types },
      );
    await paste('picture-of-cells.png', ['text/plain', 'text/html']);
    await paste('note.txt', []);
    await expect.poll(pending).toEqual(['photo.png ', 'note.txt ']);
    await button('Send').click();
    await shows('Hello.');
    const [{ images, lastUserText }] = model.requests;
    expect(imageMeta(Buffer.from(images[0].data, 'base64'))).toMatchObject({ type: 'jpg', width: 2000, height: 67 });
    expect(lastUserText).toContain('Pasted');
  });

  it('hold their message back while they are read, and until the visitor gives up one that failed', async () => {
    const chat = await open();
    const release = await chat.holdUploads();
    await chat.pick(['a.txt', 'Alpha'], ['half.png', sample('red.png').subarray(0, 30)]);
    await chat.say('Read these');
    release();
    await expect.poll(chat.pending).toEqual(['a.txt ', expect.stringContaining('damaged')]);
    expect([await chat.field.inputValue(), chat.model.requests]).toEqual(['Read these', []]);

    const releaseNext = await chat.holdUploads();
    await chat.pick(['b.txt', 'Beta']);
    await chat.field.press('Enter');
    await chat.field.press('Enter');
    releaseNext();
    await chat.page.getByRole('alert').getByText('would lack half.png').waitFor();
    expect(chat.model.requests).toEqual([]);
    await chat.button('Send without').click();
    await chat.shows('Hello.');
    expect(chat.model.requests).toMatchObject([{ lastUserText: expect.stringMatching(/Alpha.*Beta.*Read these/s) }]);
  });

  it('come back when their message is refused, and never pass to the next visitor', async () => {
    const chat = await open();
    await chat.pick(['a.txt', 'Alpha'], ['b.txt', 'Beta']);
    await expect.poll(chat.pending).toEqual(['a.txt ', 'b.txt ']);
    await chat.turnpike.restart({ limits: { files: { count: 1 } } });
    await chat.field.press('Enter');
    await chat.page.getByRole('alert').getByText('2 files; the limit is 1').waitFor();
    await chat.button('Remove a.txt').click();
    await chat.button('Try again').click();
    await chat.shows('Hello.');
    expect(chat.model.requests).toMatchObject([{ lastUserText: expect.not.stringContaining('Alpha') }]);

    await chat.pick(['private.txt', 'Mine']);
    await expect.poll(chat.pending).toEqual(['private.txt ']);
    chat.host.visitor = { visitor_id: 'bob' };
    await chat.page.evaluate(() => document.querySelector('turnpike-chat').reset());
    await expect.poll(chat.pending).toEqual([]);
  });
});
