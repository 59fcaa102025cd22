// The chat element's size and main-thread cost. Alone: npm run build && node bench/browser.js [--quick]
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { createTurnpike } from '../dist/src/index.js';
import { CHROMIUM, launchOptions } from '../test/support/chromium.js';
import { figure, ratio, spread, table } from './lib/report.js';

const HOST_KEY = 'a-host-key-for-the-benchmark-0123456789';
const WORDS = 'the order left our warehouse on time and its customer asked about a refund for one item'.split(' ');
const END = 'That is all.';
/** 2,000 words a second: some twenty times a fast model. */
const DELTAS_PER_TICK = 20;
const TICK_MS = 10;

const words = (count, from = 0) =>
  Array.from({ length: count }, (_, at) => WORDS[(from + at) % WORDS.length]).join(' ');
const repeat = (count, make, glue) => Array.from({ length: count }, (_, index) => make(index)).join(glue);

/** 100 words with every kind of block. */
const section = (index) =>
  [
    `## ${words(4, index)}`,
    `${words(30, index)} **${words(4)}** [${words(2)}](https://shop.example/${index}) \`code\` ${words(19)}.`,
    repeat(3, (item) => `- ${words(6, item)}`, '\n'),
    `| Item | Note |\n|---|---|\n${repeat(3, (row) => `| ${row} | ${words(3, row)} |`, '\n')}`,
    `\`\`\`js\n${words(8)}\n\`\`\``,
  ].join('\n\n');

const SHAPES = {
  'mixed Markdown': (count) => repeat(count / 100, section, '\n\n'),
  'one paragraph': (count) => words(count),
  'one table': (count) =>
    `| A | B |\n|---|---|\n${repeat(count / 10, (row) => `| ${words(5, row)} | ${words(5)} |`, '\n')}`,
  'one code block': (count) => `\`\`\`\n${repeat(count / 10, (line) => words(10, line), '\n')}\n\`\`\``,
};

/** It answers with whatever `text` is set to. */
const model = {
  id: 'scripted',
  label: 'Scripted',
  aliases: [],
  protocol: 'custom',
  supportsThinking: false,
  contextTokens: 1_000_000,
  text: '',
  /** Awaited once the whole text is out. */
  beforeEnd: async () => {},
  async stream(_request, onDelta) {
    const text = `${model.text}\n\n${END}`;
    for (const [index, delta] of text.match(/\S+\s*/g).entries()) {
      onDelta('text', delta);
      // Deltas that came together would reach the page as one event.
      await (index % DELTAS_PER_TICK === 0 ? sleep(TICK_MS) : setImmediate());
    }
    await model.beforeEnd();
    const usage = { promptTokens: 0, completionTokens: 0, cachedTokens: 0 };
    return { parts: [{ type: 'text', text }], finish: 'stop', usage };
  },
};

/** The processor time of each task on the page's main thread, in ms. Unlike wall time, other load does not add to it. */
async function tasksDuring(browser, page, work) {
  await browser.startTracing(page, { categories: ['disabled-by-default-devtools.timeline'] });
  await work();
  await page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const threads = traceEvents.filter(({ args }) => args?.name === 'CrRendererMain');
  const isOnMain = (event) => threads.some(({ pid, tid }) => pid === event.pid && tid === event.tid);
  const tasks = traceEvents.filter((event) => event.name === 'RunTask' && event.tdur && isOnMain(event));
  if (tasks.length === 0) throw new Error('The trace holds no main-thread task with a processor time.');
  const times = tasks.map(({ tdur }) => tdur / 1000);
  return { longest: times.reduce((a, b) => Math.max(a, b)), total: times.reduce((a, b) => a + b) };
}

/** Playwright's own waiting would search the whole chat on the thread that is being measured. */
const untilDrawn = (page, messages) =>
  page.waitForFunction(
    (count) => {
      const list = document.querySelector('turnpike-chat')?.shadowRoot?.querySelector('.messages');
      const isWhole = list?.childElementCount === count && list.lastElementChild.lastElementChild?.matches('.ending');
      return isWhole && !list.querySelector('.message:empty, .markdown > :empty');
    },
    messages,
    { polling: 250, timeout: 180_000 },
  );

async function measureRound(browser, url, shapes) {
  const post = (path, token, body) =>
    fetch(url + path, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    }).then((reply) => reply.json());
  const results = {};

  async function onPage(work) {
    const { token } = await post('/sveda/embed/token', HOST_KEY, { visitor_id: crypto.randomUUID() });
    const page = await browser.newPage({ viewport: { width: 420, height: 700 }, bypassCSP: true });
    await page.goto(`${url}/sveda/embed?token=${token}`);
    await page.getByRole('textbox').waitFor();
    const measure = (act, messages) => tasksDuring(browser, page, () => act().then(() => untilDrawn(page, messages)));
    const send = () => page.evaluate(() => document.querySelector('turnpike-chat').send('Go on.'));
    await work({ page, token, measure, send });
    await page.close();
  }

  for (const shape of shapes) {
    for (const count of [5000, 20_000]) {
      model.text = SHAPES[shape](count);
      await onPage(async ({ page, measure, send }) => {
        results[`${shape}, streamed|${count}`] = await measure(send, 2);
        results[`${shape}, after a reload|${count}`] = await measure(() => page.reload(), 2);
      });
    }
  }
  for (const count of [5000, 20_000]) {
    await onPage(async ({ page, measure, send }) => {
      model.text = SHAPES['mixed Markdown'](count);
      const end = await new Promise((written) => {
        model.beforeEnd = () => new Promise(written);
        send().catch(() => 'The reload cuts it short.');
      });
      model.beforeEnd = async () => {};
      const hasEnd = (text) =>
        document
          .querySelector('turnpike-chat')
          .shadowRoot?.querySelector('.markdown')
          ?.lastChild?.textContent.includes(text);
      const rejoin = () =>
        page
          .reload()
          .then(() => page.waitForFunction(hasEnd, END, { polling: 250 }))
          .then(end);
      results[`mixed Markdown, rejoined|${count}`] = await measure(rejoin, 2);
    });
  }
  for (const count of [124, 500]) {
    await onPage(async ({ page, token, measure, send }) => {
      const messages = Array.from({ length: count - 1 }, (_, index) =>
        index % 2 ? { role: 'assistant', content: section(index) } : { role: 'user', content: words(12, index) },
      );
      model.text = section(0);
      await post('/sveda/message', token, { chatId: 'long', messages });
      await page.getByRole('button', { name: 'History' }).click();
      await page.locator('.entry').waitFor();
      const open = () => page.locator('.entry').evaluate((entry) => entry.click());
      results[`a long chat, opened|${count}`] = await measure(open, count);
      model.text = SHAPES['mixed Markdown'](1000);
      results[`a long chat, answered|${count}`] = await measure(send, count + 2);
    });
  }
  return results;
}

/** The figures as Markdown. */
export async function measureElement({ quick = false } = {}) {
  if (!CHROMIUM) return 'The element was left out: no Chromium was found. Install it or set CHROMIUM_PATH.';
  const dataDir = mkdtempSync(join(tmpdir(), 'turnpike-bench-'));
  const settings = { env: {}, port: 0, dataDir, hostApiKey: HOST_KEY, models: [model], logTo: { write() {} } };
  const turnpike = await createTurnpike(settings);
  const browser = await chromium.launch(launchOptions);
  try {
    const url = await turnpike.listen();
    const kilobytes = async (name) =>
      figure((await fetch(`${url}/turnpike-${name}.js`)).headers.get('content-length') / 1000);
    const rounds = [];
    const shapes = Object.keys(SHAPES).slice(0, quick ? 1 : undefined);
    while (rounds.length < (quick ? 1 : 3)) rounds.push(await measureRound(browser, url, shapes));

    const rows = [...new Set(Object.keys(rounds[0]).map((key) => key.split('|')[0]))].map((name) => {
      const [small, large] = Object.keys(rounds[0]).filter((key) => key.startsWith(name));
      const of = (key, fact) => rounds.map((round) => round[key][fact]);
      const size = name.includes('chat') ? '500 messages' : '20,000 words';
      const growth = ratio(of(large, 'total'), of(small, 'total'));
      return [`${size}: ${name}`, spread(of(large, 'longest')), spread(of(large, 'total')), growth];
    });
    const headings = [
      'Job',
      'Longest task, ms (target: 50)',
      'Main thread, ms',
      'Against a quarter of the size (linear: 4)',
    ];
    return `The script's first file is ${await kilobytes('chat')} kB gzipped (target: 60), and the Markdown parser, which loads when the panel opens, ${await kilobytes('markdown')} kB. Times are processor time in Chromium ${browser.version()}.\n\n${table(headings, rows)}`;
  } finally {
    await browser.close();
    await turnpike.close();
    rmSync(dataDir, { recursive: true });
  }
}

if (process.argv[1] === import.meta.filename) {
  console.log(await measureElement({ quick: process.argv.includes('--quick') }));
}
