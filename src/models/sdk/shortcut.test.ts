import { expect, it } from 'vitest';
import { Shortcut } from './shortcut.ts';

/** Plays a package that turns each event into a part, at once unless it `lags`. */
async function pass(events, lags) {
  const shortcut = new Shortcut(({ block, text }) => (block ? { block, text } : undefined));
  const [forwarded, read] = [[], []];
  const reader = ({ id, delta }) => read.push(`${id}${delta}`);
  const deliver = ({ block, text }) => {
    const part = { type: 'text-delta', id: block ?? '-', delta: text };
    reader(part);
    shortcut.heard(part, reader);
  };
  async function* response() {
    yield Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  }
  const chunks = shortcut.filter(response())[Symbol.asyncIterator]();
  for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
    const batch = next.value.toString().match(/{.*}/g).map(JSON.parse);
    forwarded.push(...batch);
    if (!lags) batch.forEach(deliver);
  }
  if (lags) forwarded.forEach(deliver);
  return { forwarded: forwarded.map(({ text }) => text).join(''), read: read.join(' ') };
}

const EVENTS = [...'aaa-aabb'].map((block, index) => ({ text: `${index}`, ...(block !== '-' && { block }) }));
const IN_ORDER = 'a0 a1 a2 -3 a4 a5 b6 b7';

it('gives the package only the first delta of each run', async () => {
  expect(await pass(EVENTS, false)).toEqual({ forwarded: '0346', read: IN_ORDER });
});

it('lets nothing overtake a package that lags', async () => {
  expect(await pass(EVENTS, true)).toEqual({ forwarded: '01234567', read: IN_ORDER });
});
