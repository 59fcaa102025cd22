import { LRUCache } from 'lru-cache';
import type { Egress } from '../../infra/egress/index.ts';
import type { Log } from '../../infra/log.ts';
import type { JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import type { CallContext, CallOutcome, Source, Tool } from '../source.ts';
import { asFailure, type Failure, LINK_REQUIRED, RPC } from './failure.ts';
import { type Fetched, fetchListing } from './list.ts';
import { Lists } from './lists.ts';
import { Operation } from './operation.ts';
import { readResult } from './result.ts';
import { callInRounds } from './rounds.ts';
import { sanitizeText } from './sanitize.ts';
import type { RemoteServer } from './server.ts';
import { type Memory, ServerContext } from './server-context.ts';
import type { Sessions } from './sessions.ts';

export type { RemoteServer } from './server.ts';

const REMEMBERED_SCOPES = 100_000;
const UNKNOWN_TOOL = /unknown tool|tool \S+ (?:was )?not found|tool not found/i;
/** Errors which suggest that the cached definition of a tool is no longer the server's. */
const OUTDATED_TOOL: (number | undefined)[] = [RPC.methodNotFound, RPC.invalidParams, RPC.headerMismatch];

export interface McpClient {
  /** Cheap, and sends nothing: make one for every turn. */
  source(server: RemoteServer): Source;
  /** Ends the sessions that servers hold, within a second. Call it before closing the egress. */
  close(): Promise<void>;
}

export function createMcpClient({
  egress,
  log,
  cacheBytes,
}: {
  egress: Egress;
  log: Log;
  cacheBytes: number;
}): McpClient {
  const memories = new LRUCache<string, Memory>({
    maxSize: REMEMBERED_SCOPES,
    sizeCalculation: () => 1,
    memoMethod: () => ({ listStamp: {}, refusedContextChars: Number.POSITIVE_INFINITY }),
  });
  const recall = (key: string) => memories.get(key) ?? memories.memo(key);
  const lists = new Lists(list, log, cacheBytes);
  let loading: Promise<Sessions> | undefined;

  /** The official client is slow to load, so that waits for its first use and precedes any deadline. */
  function loadSessions(): Promise<Sessions> {
    loading ??= import('./sessions.ts').then(({ Sessions }) => new Sessions());
    return loading;
  }

  async function list(visit: ServerContext): Promise<Fetched> {
    const sessions = await loadSessions();
    const { listTimeoutMs, listBytes } = visit.server.limits;
    const operation = new Operation(visit, { timeoutMs: listTimeoutMs, maxBytes: listBytes });
    try {
      return await sessions.run(operation, (session) => fetchListing(session, operation));
    } catch (error) {
      const failure = asFailure(error);
      const said = failure.rpc && oneLine(operation.secrets.scrub(failure.rpc.message), 200);
      log.warn({ ...logFields(visit, failure), said }, 'tools could not be listed');
      throw failure;
    } finally {
      operation.finish();
    }
  }

  async function call(visit: ServerContext, tool: Tool, input: JsonObject, context: CallContext): Promise<CallOutcome> {
    const sessions = await loadSessions();
    const { name, limits } = visit.server;
    const { signal, ...ofCall } = context;
    const call = { ...ofCall, tool, input };
    const operation = new Operation(visit, {
      timeoutMs: limits.callTimeoutMs,
      maxBytes: limits.callBytes,
      signal,
      call,
    });
    try {
      const params = { name: tool.originalName, arguments: input };
      const result = await callInRounds(sessions, operation, params);
      const outcome = readResult(result, operation.secrets);
      if (outcome.kind === 'failed' && UNKNOWN_TOOL.test(outcome.error.slice(0, 300))) visit.voidLists();
      return outcome;
    } catch (error) {
      const failure = asFailure(error);
      const { rpc, code } = failure;
      const kind = operation.unrefusedSends > 0 ? 'lost' : 'failed';
      if (rpc?.code === LINK_REQUIRED && rpc.addressed)
        return { kind, error: await operation.elicitation.showLinks(rpc) };
      if (OUTDATED_TOOL.includes(rpc?.code)) visit.voidLists();
      if (code !== 'stopped') {
        log.warn(
          { ...logFields(visit, failure), tool: tool.name, callId: context.callId, outcome: kind },
          'a call failed',
        );
      }
      const said = rpc?.message && sanitizeText(rpc.message, operation.secrets);
      if (said && rpc.addressed && code !== 'unauthorized') return { kind, error: said };
      const told = `${name} ${failure.message}${said ? `: ${said}` : '.'}`;
      return kind === 'lost' || code === 'question' ? { kind, error: told } : { kind, error: told, unserved: true };
    } finally {
      operation.finish();
    }
  }

  return {
    source(server) {
      const visit = new ServerContext(server, egress, recall);
      return {
        id: server.id,
        traits: server.traits,
        ruleName: server.ruleName,
        name: server.name,
        address: server.url,
        resultChars: server.limits.resultChars,
        list: ({ signal, fresh }) => lists.get(visit, signal, fresh),
        call: (tool, input, context) => call(visit, tool, input, context),
      };
    },
    close: async () => (await loading)?.close(),
  };
}

function logFields({ server }: ServerContext, { code, message, status, rpc, location }: Failure) {
  return { source: server.id, reason: code, detail: message, status, rpcCode: rpc?.code, redirectsTo: location };
}
