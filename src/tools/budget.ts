import type { SourceLimits } from '../config/limits.ts';
import type { Tool } from './source.ts';

type Budget = Pick<SourceLimits, 'offeredTools' | 'offeredBytes'>;

/** The longest start of `tools` that the budget holds. */
export function withinBudget(tools: readonly Tool[], { offeredTools, offeredBytes }: Budget): Tool[] {
  let bytes = 0;
  return tools.slice(0, offeredTools).filter((tool) => {
    bytes += tool.bytes;
    return bytes <= offeredBytes;
  });
}

/**
 * Shares a budget among groups of tools. The group that has used the least of it, by count or by bytes, whichever
 * is the larger part, places its next tool. So a small group gets all it asks for, and large ones split the rest.
 */
export function shareFairly(groups: readonly (readonly Tool[])[], { offeredTools, offeredBytes }: Budget): Set<Tool> {
  const placed = new Set<Tool>();
  const queue = groups.map((tools) => ({ waiting: [...tools], count: 0, bytes: 0 }));
  const used = ({ count, bytes }: (typeof queue)[number]) => Math.max(count / offeredTools, bytes / offeredBytes);
  let room = offeredBytes;
  for (let group = queue.shift(); group && placed.size < offeredTools; group = queue.shift()) {
    group.waiting = group.waiting.filter(({ bytes }) => bytes <= room);
    const tool = group.waiting.shift();
    if (!tool) continue;
    placed.add(tool);
    room -= tool.bytes;
    group.count += 1;
    group.bytes += tool.bytes;
    const share = used(group);
    queue.splice(queue.findLastIndex((other) => used(other) <= share) + 1, 0, group);
  }
  return placed;
}
