// Whether a reply shows that a call did nothing. Any other reply leaves a write's outcome unknown.
import { isObject, type Json } from '../../util/json.ts';
import { type Failure, LINK_REQUIRED, RPC } from './failure.ts';

const PARSE_ERROR = -32700;
const INTERNAL_ERROR = -32603;
/** The codes with which a request is turned away before any tool runs. */
const REFUSAL_CODES: (number | undefined)[] = [...Object.values(RPC), PARSE_ERROR, LINK_REQUIRED];
/** These ask for the same request at another address. Any other redirect may be the answer to finished work. */
const RESEND_STATUSES: (number | undefined)[] = [307, 308];
/** The SDKs check a result after the tool has run, and report a bad one as they do bad arguments. */
const BAD_RESULT = /^(?:MCP error -\d+: )*(?:Output validation error|Invalid tools\/call result|Structured content)/i;
/** How the TypeScript SDK words a JSON-RPC error that a tool throws, such as a gateway's timeout. */
const THROWN_CODE = /^MCP error (-32\d{3}):/;
const TIMED_OUT = /\btime(?:d[ -]?)?out\b/i;

/** `streamed` is set if the server accepted the request with an event stream, and so began the work. */
export function provesRefusal({ code, status = 0, rpc }: Failure, streamed: boolean): boolean {
  if (code === 'redirect') return RESEND_STATUSES.includes(status);
  if (code === 'unauthorized') return true;
  if (rpc && BAD_RESULT.test(rpc.message)) return false;
  if (code === 'refused' && status >= 400) {
    return !(rpc?.hasRequestId && (rpc.code === INTERNAL_ERROR || TIMED_OUT.test(rpc.message)));
  }
  return REFUSAL_CODES.includes(rpc?.code) && (rpc?.hasRequestId || (code === 'refused' && !streamed));
}

/** An error result is the tool's word that it did nothing, unless it says otherwise, reports a timeout or is the SDK's. */
export function leavesOutcomeOpen(error: string, meta: Json | undefined): boolean {
  if (isObject(meta) && meta['turnpike/outcome'] === 'unknown') return true;
  const thrown = THROWN_CODE.exec(error)?.[1];
  return (
    BAD_RESULT.test(error) || TIMED_OUT.test(error) || (thrown !== undefined && !REFUSAL_CODES.includes(Number(thrown)))
  );
}
