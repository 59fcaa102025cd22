import { Failure, RPC } from './failure.ts';

/** The ways servers say that they do not know an MCP session. A shop's "Checkout session expired" is not one. */
const UNKNOWN_SESSION =
  /\b(?:unknown|invalid|missing|expired|no valid|no such) (?:or \w+ )?(?:mcp[- ])?session|(?:^|: |the |mcp[- ])session(?:[- ]?id)?\b.{0,80}\b(?:not found|not exist|unknown|expired|invalid|required|terminated)|(?:server|session) (?:is )?not initiali[sz]ed/i;
const UNSUPPORTED_VERSION = /unsupported (?:mcp[- ])?protocol[- ]version/i;
const PROTOCOL_CODES: (number | undefined)[] = Object.values(RPC);

/**
 * Whether a new session might cure a failure.
 * - `session`, `version`: the request was turned away unrun for that reason. For a `repeatable` one, a hint is enough.
 * - `unclear`: it was turned away as a server of another era would, with no reason that can be relied on.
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
  const turnedAway = status === 400 || status === 404;
  if (UNKNOWN_SESSION.test(said)) return turnedAway || repeatable ? 'session' : 'unclear';
  if (UNSUPPORTED_VERSION.test(said)) return turnedAway || repeatable ? 'version' : 'unclear';
  if (!turnedAway) return undefined;
  // MCP has a session replaced after any 404, though a handler's own may come after it has acted.
  const gone = stateful && status === 404;
  if (rpc?.addressed) return gone || PROTOCOL_CODES.includes(rpc.code) ? 'unclear' : undefined;
  return gone || (stateful && repeatable) ? 'session' : 'unclear';
}
