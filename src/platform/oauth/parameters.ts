import { z } from 'zod';

/** A parameter without a value counts as left out, and a repeated one arrives as a list (RFC 6749 §3.1). */
export const givenOnce = z.string('must be given, once').min(1, 'must be given, once');

/** The address's own query is kept as it was written (RFC 6749 §3.1.2), but for the names in `fields`. */
export function withQuery(address: string, fields: Record<string, string>): string {
  const url = new URL(address);
  const isKept = (pair: string) => [...new URLSearchParams(pair).keys()].some((name) => !Object.hasOwn(fields, name));
  url.search = `?${[...url.search.slice(1).split('&').filter(isKept), new URLSearchParams(fields)].join('&')}`;
  return url.href;
}
