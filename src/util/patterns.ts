import { z } from 'zod';

/** An exact name, or a name with one `*` that stands for any text. */
export const patternSchema = z
  .string()
  .trim()
  .max(128)
  .regex(/^(?=.)[^*]*\*?[^*]*$/, 'must be a name with at most one *, such as orders_*');

export function matches(pattern: string, name: string): boolean {
  const star = pattern.indexOf('*');
  if (star < 0) return pattern === name;
  return name.startsWith(pattern.slice(0, star)) && name.endsWith(pattern.slice(star + 1));
}

function intersectTwo(a: string, b: string): string[] {
  if (!a.includes('*')) return matches(b, a) ? [a] : [];
  if (!b.includes('*')) return intersectTwo(b, a);
  const [aStart = '', aEnd = ''] = a.split('*');
  const [bStart = '', bEnd = ''] = b.split('*');
  const start = aStart.length > bStart.length ? aStart : bStart;
  const end = aEnd.length > bEnd.length ? aEnd : bEnd;
  const compatible = start.startsWith(aStart) && start.startsWith(bStart) && end.endsWith(aEnd) && end.endsWith(bEnd);
  return compatible ? [`${start}*${end}`] : [];
}

/** The patterns that match just those names which both lists match. */
export function intersect(a: readonly string[], b: readonly string[]): string[] {
  return [...new Set(a.flatMap((left) => b.flatMap((right) => intersectTwo(left, right))))];
}
