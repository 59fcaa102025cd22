import { TurnpikeError } from '../errors.ts';
import { MAX_JSON_DEPTH, nestsDeeperThan } from '../json.ts';
import { emptyListAsObject } from '../validation.ts';

const decoder = new TextDecoder();

/** Clients spell "no fields" as no bytes, `{}` or `[]`. */
export function parseBody(bytes: Buffer): unknown {
  const text = decoder.decode(bytes);
  if (text.trim() === '') return {};
  let body: unknown;
  try {
    body = JSON.parse(text);
  } catch (error) {
    throw new TurnpikeError('malformed_json', `The body is not JSON: ${(error as Error).message}`);
  }
  if (nestsDeeperThan(body)) {
    throw new TurnpikeError('invalid_request', `The body nests more than ${MAX_JSON_DEPTH} levels deep. Flatten it.`);
  }
  return emptyListAsObject(body);
}
