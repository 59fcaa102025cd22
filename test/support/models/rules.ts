import { randomUUID } from 'node:crypto';

export class Refusal extends Error {
  status;

  constructor(message, status = 400) {
    super(message);
    this.status = status;
  }
}

export function demand(condition, message) {
  if (!condition) throw new Refusal(message);
}

/** Every mock reports this usage, each in its own wire's terms. 5 of the output tokens are reasoning. */
export const USAGE = { promptTokens: 100, completionTokens: 20, cachedTokens: 60 };

export const token = (prefix) => `${prefix}${randomUUID().replaceAll('-', '').slice(0, 24)}`;

/** A call's arguments as two fragments. */
export function fragments(input = {}) {
  const text = typeof input === 'string' ? input : JSON.stringify(input);
  const middle = Math.floor(text.length / 2);
  return [text.slice(0, middle), text.slice(middle)];
}

/** A schema and every schema within it. */
export function nodesOf(schema) {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties = {}, $defs = {}, definitions = {}, items, additionalProperties, anyOf, oneOf, allOf } = schema;
  const named = [properties, $defs, definitions].flatMap(Object.values);
  return [schema, ...[...named, items, additionalProperties, anyOf, oneOf, allOf].flat().flatMap(nodesOf)];
}

export function demandToolNames(tools, pattern = /^[\w-]{1,64}$/) {
  for (const { name } of tools) demand(pattern.test(name), `The tool name ${name} does not match ${pattern}`);
  demand(new Set(tools.map((tool) => tool.name)).size === tools.length, 'Tool names must be unique.');
}

/** OpenAI's rules for a schema outside strict mode. */
export function demandOpenAiSchema({ name, schema }) {
  const rule = (holds, text) => demand(holds, `Invalid schema for function '${name}': ${text}`);
  rule(schema?.type === 'object', `schema must be a JSON Schema of 'type: "object"'.`);
  rule(schema.properties, 'object schema missing properties.');
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'enum', 'not'])
    rule(!schema[keyword], `${keyword} at the top level.`);
  for (const node of nodesOf(schema))
    rule(![node.type].flat().includes('array') || node.items, 'array schema missing items.');
}

export const openAiError = (message, status) => ({
  error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code: null },
});
