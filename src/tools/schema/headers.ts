import type { JsonObject } from '../../util/json.ts';
import { childrenOf, reachable } from '../../util/json-schema.ts';
import { quote, UnusableTool } from './findings.ts';

const KEYWORD = 'x-mcp-header';
const HTTP_TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES = ['string', 'integer', 'boolean'];

/** MCP requires clients to drop a tool with an invalid `x-mcp-header`, which copies an argument into a header. */
export function checkHeaders(root: JsonObject, subschemas: readonly JsonObject[]): void {
  const marked = subschemas.filter((schema) => KEYWORD in schema);
  if (marked.length === 0) return;
  const allowed = new Set(reachable([root], (schema) => childrenOf(schema, ['properties'])).slice(1));
  const taken = new Set<string>();

  for (const schema of marked) {
    const name = schema[KEYWORD];
    const invalid = (problem: string) =>
      new UnusableTool('header_invalid', `The ${KEYWORD} ${quote(name)} ${problem}.`);
    if (typeof name !== 'string' || !HTTP_TOKEN.test(name)) {
      throw invalid('is not a header name. Use letters, digits and "-"');
    }
    if (!allowed.has(schema)) throw invalid('is misplaced. Put it on a property reached through "properties" alone');
    const types = [schema.type].flat().filter((type) => type !== 'null');
    if (!HEADER_TYPES.includes(types.join())) {
      throw invalid('is on a property of the wrong type. Make that a string, an integer or a boolean');
    }
    if (taken.has(name.toLowerCase())) throw invalid('is used twice, ignoring case. Rename one');
    taken.add(name.toLowerCase());
  }
}
