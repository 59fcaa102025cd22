import { isObject, type Json, type JsonObject, MAX_JSON_DEPTH, sha256 } from '../../util/json.ts';
import { buildListingInSlices } from '../listing.ts';
import { inSlices } from '../search/slices.ts';
import type { Listing, ToolChange } from '../source.ts';
import { Failure, RPC } from './failure.ts';
import type { Operation } from './operation.ts';
import { isUnfinished } from './result.ts';
import { sanitize } from './sanitize.ts';
import type { Session } from './session.ts';

/** `per_page` is not part of MCP, but without it Laravel's server gives 15 tools a page. */
const PER_PAGE = { per_page: 250 };

class StaleCursor extends Failure {}

export interface FetchedListing {
  listing: Listing;
  /** How long the listing may be used. */
  freshMs: number;
}

export async function fetchListing(session: Session, operation: Operation): Promise<FetchedListing> {
  const { server } = operation.context;
  const { tools, freshMs, complete } = await readPages(session, operation).catch((error) => {
    // The list may have changed under its cursor, so it is read once more from the start.
    if (error instanceof StaleCursor) return readPages(session, operation);
    throw error;
  });
  const instructions = session.instructions && operation.secrets.scrub(session.instructions);
  const listing = await buildListingInSlices(tools, { ...server, thirdParty: server.traits.thirdParty }, instructions);
  return { listing: complete ? listing : markTruncated(listing, server.limits.listPages), freshMs };
}

async function readPages(session: Session, operation: Operation) {
  const { limits } = operation.context.server;
  const tools: Json[] = [];
  const seenTools = new Set<string>();
  const seenCursors = new Set<string>();
  let freshMs = limits.cacheMs;
  let params: JsonObject = PER_PAGE;
  let cursor: string | undefined;

  const fetchPage = (): Promise<JsonObject> =>
    session.request(operation, 'tools/list', cursor === undefined ? params : { ...params, cursor }).catch((error) => {
      const code = error instanceof Failure && error.code === 'refused' ? error.rpc?.code : undefined;
      // The server has no tools, or it meant its empty cursor as the end of the list.
      if ((code === RPC.methodNotFound && cursor === undefined) || (code && cursor === '')) return { tools: [] };
      if (code !== RPC.invalidParams) throw error;
      if (cursor !== undefined) throw new StaleCursor('refused', 'refused its own cursor for a page of tools', error);
      if (params !== PER_PAGE) throw error;
      params = {};
      return fetchPage();
    });

  for (let pages = 0; pages < limits.listPages; pages++) {
    const page = await fetchPage();
    if (typeof page.ttlMs === 'number' && page.ttlMs > 0) freshMs = Math.min(freshMs, page.ttlMs);
    const before = tools.length;
    await inSlices(toolsOf(page), (raw) => {
      // The cut is at twice the depth limit, so that a definition which was cut is still dropped as too deep.
      const tool = sanitize(raw, operation.secrets, 2 * MAX_JSON_DEPTH);
      const text = JSON.stringify(tool);
      if (!seenTools.has(text)) tools.push(tool);
      seenTools.add(text);
    });
    const next = page.nextCursor;
    cursor = typeof next === 'string' || typeof next === 'number' ? String(next) : undefined;
    if (cursor !== undefined && seenCursors.has(cursor) && tools.length === before) cursor = undefined;
    if (cursor === undefined) break;
    seenCursors.add(cursor);
  }
  return { tools, freshMs, complete: cursor === undefined };
}

/** PHP writes a list with gaps as an object, and Go writes an empty one as null. */
function toolsOf({ resultType, tools, structuredContent }: JsonObject): Json[] {
  if (isUnfinished(resultType)) throw new Failure('unreadable', 'did not answer with its list of tools');
  const list = tools === undefined ? structuredContent : tools;
  if (Array.isArray(list)) return list;
  if (isObject(list)) return Object.values(list);
  if (list === undefined || list === null) return [];
  throw new Failure('unreadable', 'sent a list of tools that is not a list');
}

function markTruncated(listing: Listing, pages: number): Listing {
  const message = `The list goes on past the limit of ${pages} pages, and the rest was not read. Put more tools on a page.`;
  const drop: ToolChange = { tool: '', action: 'dropped', reason: 'too_many_pages', message };
  return { ...listing, changes: [...listing.changes, drop], digest: sha256(JSON.stringify([listing.digest, drop])) };
}
