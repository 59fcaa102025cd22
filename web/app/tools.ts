import type { JsonObject } from '../../src/util/json.ts';

/** Higher than the server's limit for an app, so that the server can report the excess to the developer. */
const MAX_TOOLS = 64;
/** Well below the nesting that the server accepts in a request. */
const MAX_DEPTH = 48;

/** Stringifies with limits on size and depth, because a posted message can hold cycles or repeated references. */
function boundedJson(value: unknown, maxChars: number): string {
  const depths = new Map<unknown, number>();
  let chars = 0;
  return JSON.stringify(value, function (key, member) {
    const depth = (depths.get(this) ?? 0) + 1;
    if (typeof member === 'object') depths.set(member, depth);
    chars += 1 + (Array.isArray(this) ? 0 : key.length) + (typeof member === 'string' ? member.length : 0);
    if (chars > maxChars) throw new Error('It is too large.');
    if (depth > MAX_DEPTH) throw new Error('It nests too deeply.');
    return member;
  });
}

/** A page's tools as plain, bounded JSON. They are sent with each message, so a bad one must not fail the request. */
export function sanitizeTools(tools: unknown[], maxChars: number): JsonObject[] {
  let room = maxChars;
  return tools.slice(0, MAX_TOOLS).flatMap((tool, index) => {
    try {
      const { name, title, description, inputSchema, annotations } = tool as JsonObject;
      const text = boundedJson({ name, title, description, inputSchema, annotations }, room);
      if (text.length > room) throw new Error('It is too large.');
      room -= text.length;
      return JSON.parse(text);
    } catch (error) {
      console.warn(`<turnpike-app>: the page's tool number ${index + 1} was left out. ${error}`);
      return [];
    }
  });
}
