import { type Json, type JsonObject, MAX_JSON_DEPTH, nestsDeeperThan } from '../../util/json.ts';
import { childrenOf, reachable } from '../../util/json-schema.ts';
import { checkBounds } from './bounds.ts';
import { Budget } from './budget.ts';
import { describePath, explain } from './explain.ts';
import { UnusableTool } from './findings.ts';
import { withNearestNumbers } from './long-numbers.ts';
import { normalize } from './normalize.ts';
import { validatorFor } from './validator.ts';

/** The reply's reader has put quotes around each number that parsing would round. */
const isLongNumber = (text: string) => /^-?\d[\d.]{15,}(?:e[+-]?\d+)?$/i.test(text);

interface OutputSchema {
  schema: JsonObject;
  /** The names that the schema declares. Any other key of a result is data, which no message may quote. */
  names: Set<string>;
}

/** A string is the reason why the schema cannot be used. */
const readSchemas = new WeakMap<JsonObject, OutputSchema | string>();

/** Says how a result's structured content departs from its tool's `outputSchema`, if it does. Never throws. */
export function findMismatch(given: JsonObject, content: Json | undefined, maxBytes: number): string | undefined {
  if (content === undefined) return 'The tool has an outputSchema, but a result had no structuredContent.';
  const read = readSchemas.get(given) ?? readOutputSchema(given, maxBytes);
  readSchemas.set(given, read);
  if (typeof read === 'string') return `The outputSchema cannot be used (${read}), so results are not checked.`;
  if (nestsDeeperThan(content)) return `A result nests more than ${MAX_JSON_DEPTH} levels deep, and was not checked.`;

  const { schema, names } = read;
  const nameOf = (path: readonly string[]) =>
    path.length === 0 ? 'the value' : describePath(path.map((key) => (names.has(key) ? key : '*')));
  try {
    const validate = validatorFor(schema);
    const budget = new Budget(JSON.stringify(content).length);
    if (validate(content, budget).length === 0) return undefined;
    const errors = validate(withNearestNumbers(content, schema, budget, isLongNumber), budget);
    return errors.length > 0 ? `A result does not match the outputSchema: ${explain(errors, nameOf)}.` : undefined;
  } catch {
    return 'A result took too much work to check against the outputSchema.';
  }
}

function readOutputSchema(given: JsonObject, maxBytes: number): OutputSchema | string {
  if (Buffer.byteLength(JSON.stringify(given)) > maxBytes) return 'schema_too_large';
  try {
    const schema = normalize(given, maxBytes, () => {});
    const subschemas = reachable([schema], childrenOf);
    checkBounds(schema, subschemas);
    return { schema, names: new Set(subschemas.flatMap(({ properties }) => Object.keys(properties ?? {}))) };
  } catch (error) {
    return error instanceof UnusableTool ? error.reason : 'schema_invalid';
  }
}
