import type { SourceLimits } from '../../infra/limits.ts';
import { matches } from '../../util/patterns.ts';
import { buildListing } from '../listing.ts';
import type { Listing, Source, ToolChange } from '../source.ts';
import type { PageTool, SourceProvider } from '../sources.ts';
import type { SourceTraits } from '../traits.ts';

/** A browser is untrusted, and can send new schemas to be checked with every request. */
const SCHEMA_BYTES = 16 * 1024;

export const PAGE_TRAITS: SourceTraits = {
  kind: 'page',
  offered: { chat: 'all' },
  unasked: { chat: 'all' },
  alwaysAllow: 'visitor',
  inPolicy: ({ name, originalName }, capabilities) =>
    !capabilities.restricted ||
    capabilities.client.allow.some((pattern) => matches(pattern, name) || matches(pattern, originalName)),
  results: 'unvetted',
  browserDecides: true,
};

/** The tools that the host's page sent with the request. `appSlugsOf` names a tenant's installed apps. */
export function pageProvider(
  limits: SourceLimits,
  appSlugsOf: (tenantId: string) => Promise<string[]>,
): SourceProvider {
  return async ({ tenantId }, { pageTools, onNotice }) => {
    if (!pageTools?.length) return [];
    const onToolDropped = (name: string, why: string) =>
      onNotice('client_tool_dropped', `The page's tool ${name} was left out. ${why}`);
    return [{ ...pageSource(pageTools, limits, await appSlugsOf(tenantId)), onToolDropped }];
  };
}

/** It has no `call`: the turn pauses, and the browser brings the result. */
function pageSource(tools: readonly PageTool[], limits: SourceLimits, appSlugs: readonly string[]): Source {
  const raw = tools.map(({ name, description, parameters, readOnly, confirmation }) => ({
    name,
    description,
    inputSchema: parameters,
    annotations: { readOnlyHint: readOnly === true },
    _meta: confirmation ? { confirmation: 'required' } : {},
  }));
  return {
    id: 'page',
    ruleName: 'page',
    traits: PAGE_TRAITS,
    name: 'This page',
    address: 'page',
    resultChars: limits.resultChars,
    list: async () =>
      withoutAppNames(buildListing(raw, { limits: { ...limits, schemaBytes: SCHEMA_BYTES } }), appSlugs),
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
