import { Failure, RPC } from './failure.ts';

/** The ways servers say that they do not know an MCP session. A shop's "Checkout session expired" is not one. */
const UNKNOWN_SESSION =
  /\b(?:unknown|invalid|missing|expired|no valid|no such) (?:or \w+ )?(?:mcp[- ])?session|(?:^|: |the |mcp[- ])session(?:[- ]?id)?\b.{0,80}\b(?:not found|not exist|unknown|expired|invalid|required|terminated)|(?:server|session) (?:is )?not initiali[sz]ed/i;
const UNSUPPORTED_VERSION = /unsupported (?:mcp[- ])?protocol[- ]version/i;
const PROTOCOL_CODES: (number | undefined)[] = Object.values(RPC);

/**
 * Whether a new session might cure a failure.
 * - `session`, `version`: the request was refused for that reason and did not run. A `repeatable` one needs less proof.
 * - `unclear`: a server of another era would refuse it this way, but the request may have run.
 */
export function refusalOf(
  error: unknown,
  stateful: boolean,
  repeatable: boolean,
): 'session' | 'version' | 'unclear' | undefined {
  if (!(error instanceof Failure) || error.code !== 'refused') return undefined;
  const { status, rpc, body = '' } = error;
  if (rpc?.code === RPC.unsupportedVersion) return 'version';
  const said = (rpc?.message ?? body).slice(0, 300);
  const isRefusalStatus = status === 400 || status === 404;
  if (UNKNOWN_SESSION.test(said)) return isRefusalStatus || repeatable ? 'session' : 'unclear';
  if (UNSUPPORTED_VERSION.test(said)) return isRefusalStatus || repeatable ? 'version' : 'unclear';
  if (!isRefusalStatus) return undefined;
  // MCP requires a new session after any 404, but a handler may send its own 404 after it has acted.
  const gone = stateful && status === 404;
  if (rpc?.hasRequestId) return gone || PROTOCOL_CODES.includes(rpc.code) ? 'unclear' : undefined;
  return gone || (stateful && repeatable) ? 'session' : 'unclear';
}
