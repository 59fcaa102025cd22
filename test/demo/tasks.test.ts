import { describe, expect, it } from 'vitest';
import { readSchedule } from '../../demo/stand-in/schedule.ts';
import { openDemo, spawnDemo } from './support.ts';

const SUGGESTED = 'Every minute, tell me what is in the warehouse';

/** Starts Node with its date this far ahead. */
const clockAhead = (ms) => {
  const shifted = `const Real = Date; globalThis.Date = class extends Real {
    constructor(...given) { super(...(given.length > 0 ? given : [Date.now()])); }
    static now = () => Real.now() + ${ms};
  }`;
  return { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(shifted)}` };
};

describe("the demo's tasks", () => {
  it('made in chat, run on their schedule with nobody there, and leave their results in the inbox', async () => {
    const first = await spawnDemo();
    await first.request('PUT', '/api/apps/warehouse');
    const owner = await first.signIn();
    for (const text of [SUGGESTED, 'Tell me what is low on stock every hour']) {
      const [card] = (await owner.say(text)).cards;
      expect(card.details).toEqual([expect.stringContaining('Next runs'), expect.stringContaining('as you')]);
      expect((await owner.decide(card)).text).toContain('It is scheduled');
    }

    // By then the token from the mint has expired, so only the shop's callback can give a run its tools.
    const demo = await first.restart({ env: clockAhead(3 * 3_600_000) });
    const { data: tasks } = (await demo.host('GET', '/api/v1/tenants/ember/tasks')).body;
    const latestRun = async ({ id }) =>
      (await demo.host('GET', `/api/v1/tenants/ember/tasks/${id}/runs`)).body.data.at(-1);
    for (const task of tasks)
      await expect.poll(async () => (await latestRun(task))?.whole, { timeout: 25_000 }).toBe(true);

    const { data } = (await (await demo.signIn()).request('GET', '/sveda/inbox')).body;
    const resultOf = (word) => data.find(({ prompt }) => prompt.includes(word));
    expect(resultOf('warehouse')).toMatchObject({
      unread: true,
      text: expect.stringContaining('| Paper filters | A4 | 240 |'),
    });
    expect(resultOf('stock').text).toContain('low for **2 products**');
    expect((await demo.request('POST', '/api/authority', { tenant_id: 'ember', visitor_id: 'owner' })).status).toBe(
      401,
    );
  }, 60_000);

  it('are listed and cancelled, and keep to the minimum of a minute', async () => {
    const owner = await (await openDemo()).signIn();
    const say = (text) => owner.say(text, { timezone: 'Europe/Berlin' });
    expect((await say('show my sales every 10 seconds')).text).toContain('the minimum is 60 s');
    const [card] = (await say('Every morning at eight, tell me what is low on stock')).cards;
    expect(card.input).toEqual({
      prompt: 'Tell me what is low on stock',
      cron: '0 8 * * *',
      timezone: 'Europe/Berlin',
    });
    await owner.decide(card);
    await owner.decide((await say('show my sales weekly')).cards[0]);
    expect((await say('what tasks do I have?')).text).toContain('**2 scheduled tasks**');
    expect((await say("don't cancel the stock task")).cards).toEqual([]);
    expect((await say('cancel my task')).text).toContain('Which task?');
    expect((await owner.decide((await say('2')).cards[0])).text).toContain('low on stock” is cancelled');
    await owner.decide((await say('stop the sales task')).cards[0]);
    expect((await say('list my tasks')).text).toContain('no scheduled tasks');
  });

  it.each([
    ['every 15 minutes show sales', '*/15 * * * *'],
    ['show sales hourly', '0 * * * *'],
    ['every weekday morning at 7:30, show sales', '30 7 * * mon-fri'],
    ['show sales every evening at 6', '0 18 * * *'],
    ['please show sales daily at 12am.', '0 0 * * *'],
    ['show sales every monday and friday at 5 pm', '0 17 * * mon,fri'],
    ['show sales weekly on sunday at noon', '0 12 * * sun'],
    ['every month show sales', '0 8 1 * *'],
    ['every 45 minutes show sales', undefined],
    ['every 2 days show sales', undefined],
  ])('read "%s" as %s', (text, cron) => expect(readSchedule(text)).toEqual({ cron, what: 'show sales' }));
});
