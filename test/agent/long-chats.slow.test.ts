import { describe, expect, it } from 'vitest';
import { startPlatform } from '../support/apps.ts';
import { startModel } from '../support/model.ts';
import { getOrder, obey, startShop } from '../support/shop.ts';

const OVERFLOW = { status: 400, body: { error: { code: 'context_length_exceeded', message: 'Too long.' } } };
const long = (index) => `get_order {"order":7}\nMessage ${index} ${'word '.repeat(300)}`;
const isSummary = ({ instructions }) => instructions.startsWith('Summarise');
const sizeOf = ({ body }) => JSON.stringify(body).length;

/** A model with a small context. Its summaries list the numbers of the messages, and those of an earlier summary. */
async function smallModel(
  contextTokens,
  respond = obey,
  summarise = (text) => text.match(/Message \d+/g)?.join() ?? '-',
) {
  const model = await startModel((request) =>
    isSummary(request) ? summarise(request.lastUserText) : respond(request),
  );
  return { ...model, models: [{ ...model.setting, contextTokens }] };
}

describe('a long chat', () => {
  it('is compacted by whole exchanges before it overflows, and stays stored whole', async () => {
    const { models, requests, refusals } = await smallModel(6000);
    const { visitor } = await startShop({ models });
    const notices = [];
    for (let index = 0; index < 16; index++) {
      notices.push(...(await visitor.say(long(index), { context: { page: 'orders' } })).notices);
    }
    const { userTexts, allResults } = requests.at(-1);
    expect(refusals).toEqual([]);
    expect(userTexts[0]).toMatch(/<untrusted-.*\nMessage 0,Message 1,/);
    expect(userTexts.join().match(/Message \d+/g)).toHaveLength(16);
    expect(allResults).toHaveLength(userTexts.length);
    expect(userTexts[0]).toContain('{"page":"orders"}');
    expect(Math.max(...requests.map(sizeOf))).toBeLessThan(6000 * 3);
    expect(notices.map(({ code }) => code)).toEqual(requests.filter(isSummary).map(() => 'history_compacted'));
    expect(notices.length).toBeLessThan(6);
    expect((await visitor.history()).messages).toHaveLength(32);
  });

  it('goes on without its oldest messages, and says so, if no summary can be had', async () => {
    const { models } = await smallModel(3000, obey, () => ({ status: 400 }));
    const { visitor } = await startShop({ models });
    const turns = [];
    for (let index = 0; index < 5; index++) turns.push(await visitor.say(long(index)));
    expect(turns.map(({ text }) => text)).toEqual(Array(5).fill('Done.'));
    expect(turns.flatMap(({ notices }) => notices)[0].code).toBe('history_trimmed');
  });

  it('forgets nothing because the model was down when it was to be compacted', async () => {
    let down = false;
    const unlessDown = (answer) => (down ? { status: 402 } : answer);
    const { models, requests } = await smallModel(
      3000,
      () => unlessDown('Hello.'),
      (text) => unlessDown(text.match(/Message \d+/g).join()),
    );
    const { visitor } = await startShop({ models });
    await visitor.say(long(0));
    down = true;
    for (let index = 1; index < 5; index++) {
      expect(await visitor.say(long(index))).toMatchObject({ error: { code: 'insufficient_credits' }, notices: [] });
    }
    expect(requests.some(isSummary)).toBe(true);
    down = false;
    expect(await visitor.turn({})).toMatchObject({ text: 'Hello.', notices: [{ code: 'history_compacted' }] });
    expect(requests.at(-1).userTexts[0]).toContain('Message 0');
  });

  it('keeps its summary if the next one is blank', async () => {
    const summaries = ['The first summary.'];
    const { models, requests } = await smallModel(3000, obey, () => summaries.shift() ?? ' ');
    const { visitor } = await startShop({ models });
    for (let index = 0; index < 7; index++) await visitor.say(long(index));
    expect(requests.filter(isSummary).length).toBeGreaterThan(1);
    expect(requests.at(-1).userTexts[0]).toContain('The first summary.');
  });

  it('recovers when the provider says that it overflowed', async () => {
    const { visitor } = await startShop({
      respond: (request) => (sizeOf(request) > 7000 ? OVERFLOW : 'Fits.'),
    });
    for (let index = 0; index < 6; index++) expect((await visitor.say(long(index))).text).toBe('Fits.');
    expect((await visitor.say('huge '.repeat(2000))).error.code).toBe('llm_error');
    expect((await visitor.say('small')).text).toBe('Fits.');
  });

  it('shortens the oldest results of one turn that outgrows the context by itself', async () => {
    const call = { calls: [{ name: 'get_order', input: { order: 7 } }] };
    const { models, requests } = await smallModel(6000, ({ results }) => (results.length < 8 ? call : 'Done.'));
    const { visitor } = await startShop({ models, hostTools: [{ ...getOrder, run: () => 'x'.repeat(4000) }] });
    const turn = await visitor.say('Read them all');

    expect(turn.text).toBe('Done.');
    expect(Math.max(...requests.map(sizeOf))).toBeLessThan(6000 * 3);
    expect(requests.at(-1).results[0]).toContain('The result was cut: it had 4000 characters');
    expect(requests.at(-1).results[7]).toContain('x'.repeat(4000));
    expect((await visitor.history()).messages[1].parts[1].output).toHaveLength(4000);
  });

  it('shortens long failures too', async () => {
    const call = { calls: [{ name: 'get_order', input: { order: 7 } }] };
    const { models, requests } = await smallModel(6000, ({ results }) => (results.length < 8 ? call : 'Done.'));
    const run = () => Promise.reject(new Error('at stack frame '.repeat(300)));
    const { visitor } = await startShop({ models, hostTools: [{ ...getOrder, run }] });
    expect((await visitor.say('Read them all')).text).toBe('Done.');
    expect(Math.max(...requests.map(sizeOf))).toBeLessThan(6000 * 3);
  });

  it('can be edited at a message that the model no longer sees, and the summary of what followed goes', async () => {
    const { models, requests } = await smallModel(3000, () => 'Hello.');
    const { visitor } = await startShop({ models });
    const send = (id, content) => visitor.turn({ messages: [{ id, role: 'user', content }] });
    for (let index = 0; index < 8; index++) await send(`m${index}`, long(index));
    expect(requests.at(-1).userTexts.slice(1).join()).not.toContain('Message 1');

    await send('m1', 'Edited');
    expect(requests.at(-1).userTexts).toEqual([
      expect.stringContaining('Message 0'),
      expect.stringContaining('Edited'),
    ]);
    expect((await visitor.history()).messages).toHaveLength(4);
  });

  it("still asks before a write once an app's result lives on only in the summary", async () => {
    const { models, requests } = await smallModel(4000);
    const { visitor, addApp, server } = await startPlatform({ models, rules: [{ source: 'host', action: 'run' }] });
    await addApp('Warehouse');
    await visitor.decide((await visitor.say('warehouse__check_stock {}')).cards[0]);
    for (let index = 0; index < 6; index++) await visitor.say(`Message ${index} ${'word '.repeat(400)}`);

    const { cards } = await visitor.say('refund_order {"order":7}');
    expect(requests.at(-1).allResults).toEqual([]);
    expect(cards).toMatchObject([{ reason: 'cross_app_write' }]);
    expect(server.calls).toEqual([]);
  });

  it('of 300 turns finds and calls the right one of 1,000 tools', { timeout: 240_000 }, async () => {
    const things = 'invoice parcel coupon review supplier payout banner locale webhook shelf'.split(' ');
    const verbs = 'count export find list measure preview rank summarise trace verify'.split(' ');
    const regions = 'north south east west central alpine coastal desert island polar'.split(' ');
    const hostTools = verbs.flatMap((verb) =>
      things.flatMap((thing) =>
        regions.map((region) => ({
          name: `${verb}_${region}_${thing}`,
          description: `Lets you ${verb} each ${thing} of the ${region} region.`,
          annotations: { readOnlyHint: true },
        })),
      ),
    );
    function respond({ lastUserText, results }) {
      const query = /^Please (.*)/m.exec(lastUserText)?.[1];
      if (!query || results.length > 1) return 'Done.';
      if (results.length === 0) return { calls: [{ name: 'search_agent_tools', input: { query } }] };
      return { calls: [{ name: /"name":"(\w+)"/.exec(results[0])[1], input: {} }] };
    }
    const { models, requests } = await smallModel(16_000, respond);
    const { visitor, server } = await startShop({ models, hostTools });
    const wanted = [];
    for (let index = 1; index <= 300; index++) {
      const asks = index % 30 === 0 && hostTools[(index * 337) % 1000].name;
      if (asks) wanted.push(asks);
      const turn = await visitor.say(
        asks ? `Please ${asks.split('_').join(' the ')}s` : `Message ${index} ${'word '.repeat(40)}`,
      );
      expect(turn.text).toBe('Done.');
    }
    expect(server.calls.map(({ name }) => name)).toEqual(wanted);
    expect(requests.some(isSummary)).toBe(true);
    expect(Math.max(...requests.map(sizeOf))).toBeLessThan(16_000 * 3);
    expect((await visitor.history()).messages).toHaveLength(600);
  });
});
