import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { memberOf } from '../../util/json-schema.ts';
import { ToolError } from '../functions/errors.ts';
import { markLongIntegers, unquoteMarked } from '../schema/long-numbers.ts';
import type { Tool } from '../source.ts';
import type { Api } from './api.ts';
import type { Body, Endpoint, Style } from './endpoint.ts';
import { fillPath } from './path.ts';
import { isReserved } from './reserved.ts';
import { type Pair, writeInline, writePairs } from './styles.ts';

export interface ApiRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: Record<string, string>;
  body?: string | Buffer;
}

/** Turns checked arguments into a request without credentials. Throws a `ToolError` if they cannot be sent. */
export async function buildRequest(api: Api, tool: Tool, input: JsonObject): Promise<ApiRequest> {
  const endpoint = api.endpoints.get(tool.originalName) as Endpoint;
  const query: Pair[] = [];
  const headers: Record<string, string> = {};
  for (const parameter of endpoint.parameters) {
    const value = memberOf(input, parameter.argument) ?? null;
    if (value === null) continue;
    if (parameter.in === 'query') query.push(...writePairs(parameter.name, value, parameter, encodeURIComponent));
    if (parameter.in !== 'header') continue;
    const text = writeInline(parameter.name, value, parameter);
    if (/[^ -~]/.test(text)) throw new ToolError(`Invalid arguments: ${parameter.argument} must be printable ASCII.`);
    headers[parameter.name.toLowerCase()] = text;
  }
  const fixedQuery = new URLSearchParams(/\?([^#{}]*)(#|$)/.exec(endpoint.path)?.[1]);
  // The names of an object's members become names in the query, and the model chooses those.
  for (const name of query.map(([encoded]) => decodeURIComponent(encoded))) {
    if (isReserved(api.reserved, 'query', name) || fixedQuery.has(name)) throw cannotSet(name);
  }
  const search = [String(fixedQuery), joined(query)].filter(Boolean).join('&');
  const path = api.basePath + fillPath(api.routes, endpoint, input) + (search && `?${search}`);

  const request = { method: endpoint.method, path, headers };
  if (!endpoint.body || input.body === undefined) return request;
  const { mediaType, body } = await writeBody(api, endpoint.body, tool, input);
  return { ...request, headers: { ...headers, 'content-type': mediaType }, body };
}

const joined = (pairs: string[][]) => pairs.map((pair) => pair.join('=')).join('&');
const cannotSet = (name: string) => new ToolError(`Invalid arguments: ${JSON.stringify(name)} cannot be set.`);

async function writeBody(api: Api, { mediaType, format, styles, files }: Body, tool: Tool, input: JsonObject) {
  if (format === 'text') return { mediaType, body: String(input.body) };
  const fields = Object.entries(isObject(input.body) ? input.body : {});
  if (format === 'json') {
    // Some frameworks read this from any kind of body.
    if (fields.some(([name]) => name === '_method')) throw cannotSet('_method');
    return { mediaType, body: unquoteMarked(JSON.stringify(markLongIntegers(input, tool.inputSchema).body)) };
  }

  function styleFor(name: string, value: Json): Style {
    if (Object.hasOwn(styles, name)) return styles[name] as Style;
    const forObjects = format === 'form' ? 'deepObject' : 'json';
    return { style: [value].flat().some(isObject) ? forObjects : 'form', explode: true };
  }
  const pairs = fields
    .filter(([name]) => !files.includes(name))
    .flatMap(([name, value]) => writePairs(name, value, styleFor(name, value)));
  // Frameworks read a form's fields as they do the query's.
  for (const [name] of pairs) if (isReserved(api.reserved, 'query', name)) throw cannotSet(name);
  if (format === 'form') return { mediaType, body: joined(pairs.map((pair) => pair.map(encodeURIComponent))) };

  const form = new FormData();
  for (const pair of pairs) form.append(...pair);
  for (const name of files) {
    for (const file of [memberOf(input.body, name) ?? []].flat()) {
      const { filename, content } = isObject(file) ? file : { filename: `${name}.txt`, content: file };
      form.append(name, new Blob([String(content)]), String(filename));
    }
  }
  const encoded = new Response(form);
  return { mediaType: encoded.headers.get('content-type') as string, body: Buffer.from(await encoded.arrayBuffer()) };
}
