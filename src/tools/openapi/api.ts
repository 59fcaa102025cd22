import { setImmediate as nextTick } from 'node:timers/promises';
import type { SourceLimits } from '../../infra/limits.ts';
import type { JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { withinBudget } from '../budget.ts';
import { buildListing } from '../listing.ts';
import { quote, UnusableTool } from '../schema/findings.ts';
import type { Listing, Tool, ToolChange } from '../source.ts';
import { follow, membersOf, serverOf } from './document.ts';
import { type Endpoint, JSON_TYPE, readEndpoint } from './endpoint.ts';
import { isCoveredBy, type Operation, operationsOf } from './operations.ts';
import { type Route, shapeOf } from './path.ts';
import { firstSentence, shortProse } from './prose.ts';
import { type Reserved, reservedIn } from './reserved.ts';
import { outlineOf } from './schema.ts';
import { searchTextOf } from './search-text.ts';
import { type ApiSetting, type Selection, selectionSchema } from './settings.ts';

const DESCRIPTION_CHARS = 500;
const SUMMARY_CHARS = 150;
const DOMAIN_LIST_CHARS = 1_500;
/** Streams get their turn after this many operations. */
const OPERATIONS_AT_ONCE = 50;

/** One version of a document, ready to be offered and called. It is plain data, which a thread can hand over. */
export interface Api {
  listing: Listing;
  /** By the tool's `originalName`. */
  endpoints: ReadonlyMap<string, Endpoint & { replyHeaders: string[] }>;
  /** Every operation in the document, those that are left out too. */
  routes: readonly Route[];
  origin: string;
  basePath: string;
  reserved: Reserved;
  /** The patterns in the configuration that cover no operation. */
  idlePatterns: string[];
}

/** Turns a document into tools. An operation that cannot be used is dropped alone, and the listing says why. */
export async function readApi(document: JsonObject, setting: ApiSetting, limits: SourceLimits, prefix?: string) {
  const { origin } = new URL(setting.baseUrl);
  const basePath = basePathOf(document, setting.baseUrl);
  const reserved = reservedIn(document, [setting.auth.header, ...Object.keys(setting.headers)]);
  const dropped: ToolChange[] = [];
  const drop = (tool: string, { reason, message }: UnusableTool) =>
    dropped.push({ tool: oneLine(tool, 200), action: 'dropped', reason, message });
  const operations = operationsOf(document, drop);

  const endpoints = new Map<string, Endpoint & { replyHeaders: string[] }>();
  const definitions: JsonObject[] = [];
  for (const [index, operation] of operations.entries()) {
    if (index % OPERATIONS_AT_ONCE === 0) await nextTick();
    const isIn = (list: keyof Selection) => setting[list]?.some((one) => isCoveredBy(one, operation, basePath));
    if (isIn('include') === false || isIn('exclude')) continue;
    try {
      requireSameServer(document, operation);
      const { endpoint, inputSchema } = readEndpoint(document, operation, reserved);
      const { replyHeaders, outputSchema } = readReply(document, operation);
      const { _meta, ...definition } = definitionOf(operation, isIn);
      // With the endpoint in the definition, a card or a grant lapses when the request that it stands for changes.
      definitions.push({ ...definition, inputSchema, outputSchema, _meta: { ..._meta, endpoint, basePath } });
      endpoints.set(operation.name, { ...endpoint, replyHeaders });
    } catch (error) {
      const unreadable = new UnusableTool(
        'definition_invalid',
        'It could not be read. Check it with an OpenAPI linter.',
      );
      drop(operation.name, error instanceof UnusableTool ? error : unreadable);
    }
  }

  const listing = buildListing(definitions, { limits, prefix });
  const idlePatterns = selectionSchema
    .keyof()
    .options.flatMap((list) => setting[list] ?? [])
    .filter((pattern) => !operations.some((operation) => isCoveredBy(pattern, operation, basePath)));
  return {
    listing: {
      ...listing,
      tools: listing.tools.map((tool) => ({ ...tool, searchText: searchTextOf(tool) })),
      changes: [...dropped, ...listing.changes.filter(isWorthTelling)],
      instructions: searchHint(setting.name, listing.tools, limits),
    },
    endpoints,
    routes: operations.map(({ method, path }) => ({ method, shape: shapeOf(path) })),
    origin,
    basePath,
    reserved,
    idlePatterns,
  } satisfies Api;
}

/** Ids such as `repos/get` are usual, and their new names are plain to see. */
const isWorthTelling = ({ action, reason }: ToolChange) =>
  action === 'dropped' || (reason !== 'name_rewritten' && reason !== 'more_changes');

/** The path in `baseUrl`, or the document's own base path where that goes on from it, as `/api/v1` does from none. */
function basePathOf(document: JsonObject, baseUrl: string): string {
  const pathOf = (url: string) =>
    URL.canParse(url, baseUrl) ? new URL(url, baseUrl).pathname.replace(/\/+$/, '') : '';
  const [configured, documented] = [pathOf(baseUrl), pathOf(serverOf(document) ?? '')];
  return documented.startsWith(`${configured}/`) ? documented : configured;
}

function requireSameServer(document: JsonObject, { spec, pathItem }: Operation): void {
  const own = serverOf({ servers: spec.servers ?? pathItem.servers ?? null });
  if (own === undefined || own === serverOf(document)) return;
  const message = `It has a server of its own, ${quote(own)}, and requests go only to "baseUrl".`;
  throw new UnusableTool('operation_unusable', message);
}

/** The parts of an MCP tool that say what an operation is. */
function definitionOf({ name, method, path, tags, spec }: Operation, isIn: (list: keyof Selection) => unknown) {
  const summary = shortProse(spec.summary, SUMMARY_CHARS);
  const details = shortProse(spec.description, DESCRIPTION_CHARS);
  const lines = [spec.deprecated === true && 'Deprecated.', !details.startsWith(summary) && summary, details];
  // Any value but true makes it a write, so that a slip errs on the safe side.
  const marked = spec['x-turnpike-read-only'];
  const saysReadOnly = marked === undefined ? method === 'GET' || method === 'HEAD' : String(marked) === 'true';
  const readOnly = !isIn('writes') && (saysReadOnly || Boolean(isIn('readOnly')));
  return {
    name,
    title: firstSentence(summary || details) || `${method} ${path}`,
    description: [...lines, `${method} ${path}`].filter(Boolean).join('\n'),
    annotations: { readOnlyHint: readOnly, openWorldHint: String(spec['x-turnpike-open-world']) === 'true' },
    _meta: {
      domain: tags[0] ?? path.split('/').find((segment) => !/^(|api|v\d+|\{.*)$/.test(segment)) ?? '',
      mode: method === 'DELETE' && !readOnly ? 'delete' : '',
      'turnpike/results': spec['x-turnpike-results'] ?? null,
      'turnpike/preview': spec['x-turnpike-preview'] ?? null,
      'ai.sveda/alwaysLoaded': Boolean(isIn('alwaysLoaded')),
    },
  };
}

/** What the first successful response declares. A fault in it costs only this description. */
function readReply(document: JsonObject, { spec }: Operation) {
  let replyHeaders: string[] = [];
  let body: JsonObject = {};
  try {
    const success = Object.entries(membersOf(spec.responses)).find(([status]) => status.startsWith('2'));
    const { headers, content, schema } = follow(document, success?.[1]);
    replyHeaders = Object.keys(membersOf(headers)).map((name) => name.toLowerCase());
    const json = Object.entries(membersOf(content)).find(([mediaType]) => JSON_TYPE.test(mediaType));
    const given = schema ?? membersOf(json?.[1]).schema;
    if (given) body = outlineOf(document, given);
  } catch (error) {
    if (!(error instanceof UnusableTool)) throw error;
  }
  const properties = { status: { type: 'integer' }, headers: { type: 'object' }, body };
  return { replyHeaders, outputSchema: { type: 'object', properties } };
}

/** Of an API that waits behind search, the model is told the tags, so that it knows what there is to find. */
function searchHint(name: string, tools: readonly Tool[], limits: SourceLimits): string | undefined {
  if (withinBudget(tools, limits).length === tools.length) return undefined;
  const domains = shortProse([...new Set(tools.map(({ domain }) => domain))].sort().join(', '), DOMAIN_LIST_CHARS);
  return `Search for the tools of ${name}. Their domains are: ${domains}`;
}
