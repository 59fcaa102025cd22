import { expect, it } from 'vitest';
import { stopClock } from '../support/apps.ts';
import { startShop } from '../support/shop.ts';

const MINUTE_MS = 60_000;
const rows = Array.from({ length: 200 }, (_, id) => ({ id, note: `Row ${id} of the report` }));
const report = { name: 'report', annotations: { readOnlyHint: true }, run: () => ({ rows }) };
const script = (code) => `run_script ${JSON.stringify({ code })}`;
const LASTING = { limits: { tokenLifetimeSeconds: 86_400 } };

async function afterTwoReports(options) {
  const shop = await startShop({ hostTools: [report], ...LASTING, ...options });
  const advance = stopClock();
  for (const text of ['report {}', 'report {"again":true}']) await shop.visitor.say(text);
  async function resultsAfter(minutes) {
    advance(minutes * MINUTE_MS);
    await shop.visitor.say('Hi');
    return shop.model.requests.at(-1).allResults;
  }
  return { ...shop, resultsAfter };
}

const isWhole = (text) => text.includes('Row 199');

it('gives an old result by its id once a pause has emptied the cache, and from then on', async () => {
  const { visitor, resultsAfter } = await afterTwoReports({ scripts: true });
  const resumed = await resultsAfter(61);
  expect(resumed.map(isWhole)).toEqual([false, true]);
  expect(await resultsAfter(1)).toEqual(resumed);
  const [load] = /load\("\w+"\)/.exec(resumed[0]);
  expect((await visitor.say(script(`return (await ${load}).rows.length`))).results[0].output).toBe(200);
});

it.each([
  ['while the cache may be warm', true, 59],
  ['where no script could load it', false, 61],
])('keeps an old result whole %s', async (_name, scripts, minutes) => {
  const { resultsAfter } = await afterTwoReports({ scripts });
  expect((await resultsAfter(minutes)).map(isWhole)).toEqual([true, true]);
});

it.each([
  [true, 2_000],
  [false, 200_000],
])('with scripts %s, gives under %i characters of a table that is too long', async (scripts, chars) => {
  const { visitor, model } = await startShop({ scripts });
  const csv = ['order,cents', ...Array.from({ length: 30_000 }, (_, order) => `${order},100`)].join('\n');
  const file = { type: 'file', name: 'sales.csv', url: `data:text/csv;base64,${btoa(csv)}` };
  await visitor.turn({ messages: [{ role: 'user', parts: [file, { type: 'text', text: 'Hi' }] }] });
  const { lastUserText } = model.requests[0];
  expect([lastUserText.length < chars, lastUserText.length > chars / 10]).toEqual([true, true]);
  expect(lastUserText).toMatch(/30000 rows.*\b2,100/s);
});

it('adds under 2,400 characters of its own to a request, with scripts and tasks', async () => {
  const { visitor, model } = await startShop({ hostTools: [], scripts: true, chatTasks: true });
  await visitor.say('Hi');
  const { tools, instructions, lastUserText, body } = model.requests[0];
  expect(tools).toHaveLength(4);
  expect((JSON.stringify(body.tools) + instructions + lastUserText).length).toBeLessThan(2_400);
});
