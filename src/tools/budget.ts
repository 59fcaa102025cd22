import type { SourceLimits } from '../infra/limits.ts';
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
 * Shares a budget among groups of tools. Each tool is priced at the part of the budget, by count or by bytes, whichever
 * is larger, that its group would hold with it and all those before it, and the cheapest are placed first. So each of
 * n groups is sure of an nth, and what small groups leave is split among the large ones.
 */
export function shareFairly(groups: readonly (readonly Tool[])[], { offeredTools, offeredBytes }: Budget): Set<Tool> {
  const priced = groups.flatMap((tools) => {
    let bytes = 0;
    return tools.map((tool, index) => {
      bytes += tool.bytes;
      return { tool, share: Math.max((index + 1) / offeredTools, bytes / offeredBytes) };
    });
  });
  const placed = new Set<Tool>();
  let room = offeredBytes;
  for (const { tool } of priced.sort((a, b) => a.share - b.share)) {
    if (placed.size === offeredTools || tool.bytes > room) continue;
    placed.add(tool);
    room -= tool.bytes;
  }
  return placed;
}
