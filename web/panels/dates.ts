import type { Translate } from '../chat/strings.ts';
import type { PanelStringName } from './strings.ts';

const DAY_MS = 86_400_000;

let format: Intl.DateTimeFormat | undefined;

/** In the device's language and time zone. */
export function dateAndTime(iso: string): string {
  format ??= new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return format.format(new Date(iso));
}

/** The heading under which a list shows this time: a recent day, or else its month. */
export function periodOf(iso: string, t: Translate<PanelStringName>): string {
  // Rounded, because a day on which the clocks change is longer or shorter.
  const days = Math.round((new Date().setHours(0, 0, 0, 0) - new Date(iso).setHours(0, 0, 0, 0)) / DAY_MS);
  if (days > 7) return new Date(iso).toLocaleDateString(undefined, { month: 'long', year: 'numeric' });
  return t(days < 1 ? 'today' : days < 2 ? 'yesterday' : 'lastWeek');
}
