const DAYS = ['sun', 'mon', 'tues', 'wednes', 'thurs', 'fri', 'satur'].map((start) => `${start}day`);
const HOURS: Record<string, number> = { morning: 8, afternoon: 14, evening: 18, night: 22 };
const DAY = `(?:${['day', 'weekday', 'week', 'month', ...DAYS, ...Object.keys(HOURS)].join('|')})`;

/** Such as "every 5 minutes", "each weekday morning" or "daily". */
export const RECURRENCE = new RegExp(
  `\\b(?:(?:every|each) (?:(\\d+) )?(second|sec|minute|min|hour|${DAY}(?: (?:and )?${DAY})*)s?|(hourly|daily|weekly|monthly))\\b`,
);
const CLOCK = /\bat (?:(noon|midnight)|(\d{1,2})(?:[:.](\d\d))? ?(am|pm|o'clock)?)\b/;

function timeOfDay(text: string, period: string): [minute: number, hour: number] {
  const usual = Object.entries(HOURS).find(([name]) => period.includes(name))?.[1] ?? 8;
  const [, word, hours, minutes = 0, half] = CLOCK.exec(text) ?? [];
  if (word) return [0, word === 'noon' ? 12 : 0];
  if (!hours) return [0, usual];
  const hour = Number(hours);
  const late = half === 'pm' || (half !== 'am' && usual > 12);
  return [Number(minutes), hour > 12 || (!late && half !== 'am') ? hour : (hour % 12) + (late ? 12 : 0)];
}

function cronOf(text: string): string | undefined {
  const [, number = '1', unit, adverb] = RECURRENCE.exec(text) ?? [];
  const period = unit ?? adverb ?? '';
  const step = number === '1' ? '*' : `*/${number}`;
  if (period.startsWith('sec')) return `${step} * * * * *`;
  // A step starts over with each hour or day, so only one that divides them keeps an even pace.
  if (period.startsWith('min')) return 60 % Number(number) === 0 ? `${step} * * * *` : undefined;
  if (period.startsWith('hour')) return 24 % Number(number) === 0 ? `0 ${step} * * *` : undefined;
  if (number !== '1') return undefined;
  const named = DAYS.filter((day) => text.includes(day)).map((day) => day.slice(0, 3));
  const days = named.join() || (period.includes('weekday') ? 'mon-fri' : period.includes('week') ? 'mon' : '*');
  return `${timeOfDay(text, period).join(' ')} ${period.includes('month') ? 1 : '*'} * ${days}`;
}

/** Splits "every morning at 8, tell me what is low on stock" into a cron expression and a prompt. */
export function readSchedule(text: string): { cron?: string; what: string } {
  const what = text
    .replace(RECURRENCE, '')
    .replace(CLOCK, '')
    .replace(/\bon \w+days?\b/, '')
    .replace(/^(?:\W|(?:please|can you|schedule|a|task|to)\b)+|[\s,.]+$/g, '')
    .replace(/ +/g, ' ');
  return { cron: cronOf(text), what };
}
