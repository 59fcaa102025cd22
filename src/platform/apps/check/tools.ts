import type { SourceLimits } from '../../../infra/limits.ts';
import { shareFairly } from '../../../tools/budget.ts';
import type { Listing, Tool } from '../../../tools/source.ts';
import { crowdedOut } from '../changes.ts';
import { type Check, checksOf } from './report.ts';
import type { Attempt } from './subject.ts';

const check = checksOf('tools');

/** What becomes of a list in a tenant that has no other app, which is the best case. */
export function checkListing({ tools, changes }: Listing, limits: SourceLimits): { offered: Tool[]; checks: Check[] } {
  const placed = shareFairly([[...tools]], limits);
  const offered = tools.filter((tool) => placed.has(tool));
  const unplaced = tools.filter((tool) => !placed.has(tool));
  const bytes = offered.reduce((sum, tool) => sum + tool.bytes, 0);
  const size =
    `Takes ${offered.length} of the ${limits.offeredTools} tools, and ${bytes} of the ${limits.offeredBytes} bytes, ` +
    "that a tenant's apps share.";
  const undescribed = offered.filter(({ description, title }) => description === title);
  const checks = [
    offered.length > 0 ? check('ok', 'size', size) : check('error', 'no_tools', 'The model would be offered no tool.'),
    ...[...changes, ...crowdedOut(unplaced, limits)].map(check.change),
    ...undescribed.map(({ originalName }) =>
      check('warning', 'no_description', 'Describe it, or the model must guess when to use it.', originalName),
    ),
  ];
  return { offered, checks };
}

/** Compares the first list with one that was fetched after the bad tokens. */
export function checkSecondListing(first: Listing, { listing, error }: Attempt): Check[] {
  if (error) {
    const message = `A good token no longer works after the bad ones. Did one crash it? ${error.message}`;
    return [check('error', 'second_list', message)];
  }
  const digests = new Set(listing.tools.map((tool) => tool.digest));
  const message = 'Its definition differs from one list to the next, so its cards and Always allow would keep lapsing.';
  return first.tools
    .filter((tool) => !digests.has(tool.digest))
    .map((tool) => check('error', 'definition_unsteady', message, tool.originalName));
}
