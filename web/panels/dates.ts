let format: Intl.DateTimeFormat | undefined;

/** In the device's language and time zone. */
export function dateAndTime(iso: string): string {
  format ??= new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return format.format(new Date(iso));
}
