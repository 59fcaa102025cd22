import { LRUCache } from 'lru-cache';
import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import type { JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { readMark } from '../definition.ts';
import { markLongIntegers } from '../schema/long-numbers.ts';
import { findMismatch } from '../schema/output.ts';
import { type CallOutcome, type Resource, type Source, SourceError, type Tool } from '../source.ts';
import { asFailure, type Failure, LINK_REQUIRED, RPC } from './failure.ts';
import { callUntilComplete } from './input-required.ts';
import { type FetchedListing, fetchListing } from './list.ts';
import { listingLoader } from './listing-loader.ts';
import { type Call, Operation } from './operation.ts';
import { readResult } from './result.ts';
import { sanitizeText } from './sanitize.ts';
import type { RemoteServer } from './server.ts';
import { type ScopeState, ServerContext } from './server-context.ts';
import { Sessions } from './sessions.ts';
import { resourcesOf, viewPartOf } from './views.ts';

export type { RemoteServer } from './server.ts';

const MAX_SCOPES = 100_000;
const UNKNOWN_TOOL = /unknown tool|tool \S+ (?:was )?not found|tool not found/i;
/** Errors which suggest that the server has changed a tool since it was listed. */
const OUTDATED_TOOL: (number | undefined)[] = [RPC.methodNotFound, RPC.invalidParams, RPC.headerMismatch];

export interface McpClient {
  /** Makes the source for one turn. It is cheap, and sends nothing. */
  source(server: RemoteServer): Source;
  /** Ends the sessions that servers hold, within a second. Call it before closing the egress. */
  close(): Promise<void>;
}

export function createMcpClient(deps: { egress: Egress; log: Log; cacheBytes: number }): McpClient {
  const { egress, log, cacheBytes } = deps;
  const states = new LRUCache<string, ScopeState>({
    maxSize: MAX_SCOPES,
    sizeCalculation: () => 1,
    memoMethod: () => ({ listGeneration: {}, refusedPageContextChars: Number.POSITIVE_INFINITY }),
  });
  const stateOf = (key: string) => states.get(key) ?? states.memo(key);
  const loadListing = listingLoader(list, log, cacheBytes);
  const sessions = new Sessions();
  const loggedMismatches = new WeakSet<Tool>();

  async function list(context: ServerContext): Promise<FetchedListing> {
    const { listTimeoutMs, listBytes } = context.server.limits;
    const operation = new Operation(context, { timeoutMs: listTimeoutMs, maxBytes: listBytes });
    try {
      return await sessions.run(operation, (session) => fetchListing(session, operation));
    } catch (error) {
      const failure = asFailure(error);
      failure.said = failure.rpc && oneLine(operation.secrets.scrub(failure.rpc.message), 200);
      const level = context.server.expectsRefusal && failure.code === 'unauthorized' ? 'debug' : 'warn';
      log[level]({ ...logFields(context, failure), said: failure.said }, 'tools could not be listed');
      throw failure;
    } finally {
      operation.finish();
    }
  }

  /** A result that departs from its schema is still used. The log names each such tool once. */
  function checkOutput({ server }: ServerContext, tool: Tool, { structuredContent }: JsonObject) {
    const mismatch = tool.outputSchema && findMismatch(tool.outputSchema, structuredContent, server.limits.schemaBytes);
    if (!mismatch) return undefined;
    if (!loggedMismatches.has(tool)) {
      log.warn({ source: server.id, tool: tool.name, detail: mismatch }, 'a result does not match its output schema');
    }
    loggedMismatches.add(tool);
    return { mismatch };
  }

  async function call(context: ServerContext, call: Call): Promise<CallOutcome> {
    const { tool, signal } = call;
    const { name, limits } = context.server;
    const { callTimeoutMs: timeoutMs, callBytes: maxBytes } = limits;
    const operation = new Operation(context, { timeoutMs, maxBytes, signal, call });
    try {
      const params = { name: tool.originalName, arguments: call.arguments };
      const result = await callUntilComplete(sessions, operation, params);
      const outcome = await readResult(result, tool, operation);
      if (outcome.kind === 'failed' && UNKNOWN_TOOL.test(outcome.error.slice(0, 300))) context.invalidateListings();
      if (outcome.kind === 'ok') Object.assign(outcome, checkOutput(context, tool, result));
      if (outcome.kind === 'ok' && call.forView) outcome.view = viewPartOf(result, operation.secrets);
      const mark = readMark(result._meta);
      return mark ? { ...outcome, mark } : outcome;
    } catch (error) {
      const failure = asFailure(error);
      const { rpc, code } = failure;
      // A read has no outcome to be unsure of, once its server has answered it.
      const isAnsweredRead = operation.repeatable && rpc?.hasRequestId;
      const kind = operation.unrefusedSends > 0 && !isAnsweredRead ? 'lost' : 'failed';
      if (rpc?.code === LINK_REQUIRED && rpc.hasRequestId)
        return { kind, error: await operation.elicitation.showLinks(rpc) };
      if (OUTDATED_TOOL.includes(rpc?.code)) context.invalidateListings();
      const fields = { ...logFields(context, failure), tool: tool.name, callId: call.callId, outcome: kind };
      if (code !== 'stopped') log.warn(fields, 'a call failed');
      const serverText = rpc?.message && sanitizeText(rpc.message, operation.secrets);
      const cause = failure.message;
      if (serverText && rpc.hasRequestId && code !== 'unauthorized') return { kind, error: serverText, cause };
      const text = `${name} ${cause}${serverText ? `: ${serverText}` : '.'}`;
      if (kind === 'lost' || code === 'question') return { kind, error: text, cause };
      return { kind, error: text, cause, unserved: true };
    } finally {
      operation.finish();
    }
  }

  async function readResource(context: ServerContext, uri: string): Promise<Resource[]> {
    const { name, limits } = context.server;
    const operation = new Operation(context, { timeoutMs: limits.callTimeoutMs, maxBytes: limits.callBytes });
    try {
      const result = await sessions.run(operation, (session) => session.request(operation, 'resources/read', { uri }));
      return resourcesOf(result, operation.secrets);
    } catch (error) {
      const failure = asFailure(error);
      log.warn(logFields(context, failure), 'a resource could not be read');
      throw new SourceError('source_unavailable', `${name} ${failure.message}.`);
    } finally {
      operation.finish();
    }
  }

  return {
    source(server) {
      const context = new ServerContext(server, egress, stateOf);
      return {
        id: server.id,
        traits: server.traits,
        ruleName: server.ruleName,
        name: server.name,
        address: server.url,
        resultChars: server.limits.resultChars,
        list: ({ signal, fresh }) => loadListing(context, signal, fresh),
        readResource: (uri) => readResource(context, uri),
        call: (tool, input, callContext) =>
          call(context, { ...callContext, tool, input, arguments: markLongIntegers(input, tool.inputSchema) }),
      };
    },
    close: () => sessions.close(),
  };
}

function logFields({ server }: ServerContext, { code, message, status, rpc, location }: Failure) {
  return { source: server.id, reason: code, detail: message, status, rpcCode: rpc?.code, redirectsTo: location };
}
