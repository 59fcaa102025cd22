import { expect, it } from 'vitest';
import { cronInWords } from './schedule.ts';

it.each([
  ['* * * * *', 'Every minute'],
  ['*/5 * * * *', 'Every 5 minutes'],
  ['0 8 * * *', 'At 08:00, every day'],
  ['0 8 * * mon-fri', 'At 08:00, Monday through Friday'],
])('words the schedule %s', async (cron, words) => {
  expect(await cronInWords(cron)).toBe(words);
});
