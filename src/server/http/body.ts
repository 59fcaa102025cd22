import { TurnpikeError } from '../../util/errors.ts';
import { emptyListAsObject } from '../../util/validation.ts';
import { shapeChecker } from './body-shape.ts';

const decoder = new TextDecoder();

export const notJson = ({ message }: Error) => new TurnpikeError('malformed_json', `The body is not JSON: ${message}`);

/** Clients spell "no fields" as no bytes, `{}` or `[]`. */
export function parseBody(bytes: Buffer): unknown {
  shapeChecker()(bytes);
  const text = decoder.decode(bytes);
  if (text.trim() === '') return {};
  try {
    return emptyListAsObject(JSON.parse(text));
  } catch (error) {
    throw notJson(error as Error);
  }
}
