import { isObject, type Json, type JsonObject, jsonDigest } from '../../util/json.ts';
import { RequestRefused } from './refusal.ts';
import type { Claims } from './token.ts';

/** A token allows one call, with the arguments that were approved. A token for listing allows none. */
export function checkBinding(claims: Claims, body: unknown): void {
  const messages: unknown[] = [body].flat();
  if (!messages.every(isMessage)) {
    const message = 'The body of a POST must be JSON-RPC, and must be parsed before it is verified.';
    throw new RequestRefused('malformed_body', message);
  }
  const [call, another] = messages.filter(({ method }) => method === 'tools/call');
  if (!call) return;
  if (claims.tool === undefined || claims.args_sha256 === undefined) {
    throw new RequestRefused('wrong_call', 'The token was not issued for a tool call.');
  }
  if (another) throw new RequestRefused('wrong_call', 'A token allows one tool call, and the batch has more.');
  const params = isObject(call.params) ? call.params : {};
  if (params.name !== claims.tool) throw new RequestRefused('wrong_call', 'The token was issued for another tool.');
  if (digestOf(params.arguments ?? {}) !== claims.args_sha256) {
    throw new RequestRefused('wrong_call', 'The token was issued for other arguments.');
  }
}

function isMessage(value: unknown): value is JsonObject {
  return isObject(value) && value.jsonrpc === '2.0';
}

/** Some JSON, such as 1e999, has no canonical form, so no token was issued for it. */
function digestOf(input: Json): string | undefined {
  try {
    return jsonDigest(input);
  } catch {
    return undefined;
  }
}
