import type { UsableApp } from '../../agent/approvals/usable-apps.ts';
import type { SourceLimits } from '../../infra/limits.ts';
import type { OpenPage } from '../../protocol/apps.ts';
import { buildListing } from '../../tools/listing.ts';
import { MAX_NAME_CHARS } from '../../tools/naming.ts';
import type { Source, Tool, ToolChange } from '../../tools/source.ts';
import { isObject, type Json } from '../../util/json.ts';
import type { Visitor } from '../identity/visitor.ts';
import { changesToPageResult, crowdedOut } from './changes.ts';
import { APP_TRAITS } from './traits.ts';

/** No name of an app's own holds a hyphen. */
const SUFFIX = '-page';
const FRAME_PARAMETERS = ['shop', 'name', 'user', 'embedded', 'host'];

function withoutFrameParameters(address: string): string {
  const url = new URL(address);
  for (const name of FRAME_PARAMETERS) url.searchParams.delete(name);
  return url.href;
}

/** A frame from before the app moved, or of another visitor, must not use what was granted to this one. */
export function isPageOf({ installationId, pageUrl }: UsableApp, visitor: Visitor, page: OpenPage): boolean {
  if (page.installationId !== installationId || !pageUrl || !URL.canParse(page.url)) return false;
  const isVisitors = new URL(page.url).searchParams.get('user') === visitor.id;
  return isVisitors && withoutFrameParameters(page.url) === withoutFrameParameters(pageUrl);
}

interface Parts {
  limits: SourceLimits;
  /** The tools of the app's server, which come first for names and for room. */
  serverTools(options: Parameters<Source['list']>[0]): Promise<readonly Tool[]>;
  record(changes: readonly ToolChange[]): void;
}

/**
 * An app's open page. It has the id of the app's server, since the two are one party to every rule, and no `call`:
 * the turn pauses, and the browser brings the result.
 */
export function appPageSource(app: UsableApp, page: OpenPage, { limits, serverTools, record }: Parts): Source {
  return {
    id: app.sourceId,
    traits: APP_TRAITS,
    ruleName: `app:${app.slug}`,
    name: app.name,
    clientId: app.clientId,
    address: app.pageUrl ?? '',
    resultChars: limits.resultChars,
    async list(options) {
      const taken = new Set((await serverTools(options)).map(({ name }) => name));
      const room = { ...limits, tools: Math.max(0, limits.tools - taken.size) };
      const listing = buildListing(page.tools.map(asMcpTool), { thirdParty: true, prefix: app.slug, limits: room });
      const changes = [...listing.changes];
      const tools = listing.tools.map((tool) => {
        if (!taken.has(tool.name)) return tool;
        const name = tool.name.slice(0, MAX_NAME_CHARS - SUFFIX.length) + SUFFIX;
        const message = `The server has a tool of this name, so the model sees the page's as "${name}".`;
        changes.push({ tool: tool.originalName, action: 'changed', reason: 'name_taken', message });
        return { ...tool, name, bytes: tool.bytes + SUFFIX.length };
      });
      record(changes);
      return { tools, changes, digest: `${listing.digest} ${tools.map(({ name }) => name)}` };
    },
    onCrowdedOut: (tools) => record(crowdedOut(tools, limits)),
    onPageResult: (tool, output) => record(changesToPageResult(tool, output, limits)),
  };
}

/** The bridge forwards no more than this, so nothing else can bear on a call or a grant. */
function asMcpTool(tool: Json): object {
  const { name, title, description, inputSchema, annotations } = isObject(tool) ? tool : ({} as Record<string, Json>);
  const readOnlyHint = isObject(annotations) && annotations.readOnlyHint === true;
  return { name, title, description, inputSchema, annotations: { readOnlyHint } };
}
