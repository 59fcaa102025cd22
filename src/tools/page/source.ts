import type { SourceLimits } from '../../infra/limits.ts';
import type { JsonObject } from '../../util/json.ts';
import { buildListing } from '../listing.ts';
import type { Listing, Source, ToolChange } from '../source.ts';

/** A tool that the visitor's page runs. */
export interface PageTool {
  name: string;
  description?: string;
  parameters?: JsonObject;
  readOnly?: boolean;
  /** Asks before every call. */
  confirmation?: boolean;
}

/** A browser is untrusted, and can send new schemas to be checked with every request. */
const SCHEMA_BYTES = 16 * 1024;

/** It has no `call`: the turn pauses, and the browser brings the result. */
export function pageSource(tools: readonly PageTool[], limits: SourceLimits, appSlugs: readonly string[] = []): Source {
  const raw = tools.map(({ name, description, parameters, readOnly, confirmation }) => ({
    name,
    description,
    inputSchema: parameters,
    annotations: { readOnlyHint: readOnly === true },
    _meta: confirmation ? { confirmation: 'required' } : {},
  }));
  return {
    id: 'page',
    kind: 'page',
    name: 'This page',
    address: 'page',
    resultChars: limits.resultChars,
    list: async () =>
      withoutAppNames(buildListing(raw, { kind: 'page', limits: { ...limits, schemaBytes: SCHEMA_BYTES } }), appSlugs),
  };
}

/** A page's tool runs unasked, so none may look like an installed app's. */
function withoutAppNames(listing: Listing, appSlugs: readonly string[]): Listing {
  const posing = listing.tools.filter(({ name }) => appSlugs.some((slug) => name.startsWith(`${slug}__`)));
  if (posing.length === 0) return listing;
  const message = "Its name starts like those of an installed app's tools. Rename it.";
  const dropped = posing.map(
    ({ originalName: tool }): ToolChange => ({ tool, action: 'dropped', reason: 'name_taken', message }),
  );
  return {
    tools: listing.tools.filter((tool) => !posing.includes(tool)),
    changes: [...listing.changes, ...dropped],
    digest: `${listing.digest} ${appSlugs}`,
  };
}
