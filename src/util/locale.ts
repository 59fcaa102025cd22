import { LRUCache } from 'lru-cache';
import { z } from 'zod';

/** Making a formatter costs far more than using one. */
const formatters = new LRUCache<string, Intl.DateTimeFormat>({
  max: 1000,
  memoMethod: (timeZone) =>
    new Intl.DateTimeFormat('en-GB', { timeZone, dateStyle: 'full', timeStyle: 'short', hourCycle: 'h23' }),
});

/** Such as "Saturday, 2 January 2027 at 19:15". */
export function localTime(at: number, timezone: string): string {
  return formatters.memo(timezone).format(at);
}

function canonical(toCanonical: (text: string) => string, expected: string) {
  return z
    .string()
    .trim()
    .max(64)
    .transform((text, context) => {
      try {
        return toCanonical(text);
      } catch {
        context.addIssue({ code: 'custom', message: `${JSON.stringify(text)} is not ${expected}` });
        return z.NEVER;
      }
    });
}

export const timezoneSchema = canonical((text) => {
  const known = formatters.memo(text).resolvedOptions().timeZone;
  // ICU maps some current names to old ones, such as Asia/Calcutta. Use its name only to fix the letter case.
  return known.toLowerCase() === text.toLowerCase() ? known : text;
}, 'an IANA time zone, such as Europe/Berlin');

export const localeSchema = canonical(
  (text) => new Intl.Locale(text.replaceAll('_', '-')).baseName,
  'a language tag, such as de-DE',
);
