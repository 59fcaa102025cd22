import type { Json } from './json.ts';

/** Outside its strings, JSON has one colon for each member. */
const countMembers = (json: string) => json.replace(/\\./g, '').replace(/"[^"]*"|[^":]+/g, '').length;

/** Whether an object in this JSON gives one key twice. Parsing kept only the last, which may not be the one meant. */
export const repeatsKey = (json: string, parsed: Json): boolean =>
  countMembers(json) > countMembers(JSON.stringify(parsed));
