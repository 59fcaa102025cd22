import { TurnpikeError } from '../../util/errors.ts';
import { emptyListAsObject } from '../../util/validation.ts';
import { checkShape } from './body-shape.ts';

const decoder = new TextDecoder();

/** Clients spell "no fields" as no bytes, `{}` or `[]`. */
export function parseBody(bytes: Buffer): unknown {
  checkShape(bytes);
  const text = decoder.decode(bytes);
  if (text.trim() === '') return {};
  try {
    return emptyListAsObject(JSON.parse(text));
  } catch (error) {
    throw new TurnpikeError('malformed_json', `The body is not JSON: ${(error as Error).message}`);
  }
}
