import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { type Dispatcher, request } from 'undici';
import { readStart } from '../../infra/egress/response.ts';
import { isObject, type Json, type JsonObject } from '../../util/json.ts';
import { itemsOf, resolvePointer } from '../../util/json-schema.ts';
import { bomEncoding, oneLine } from '../../util/text.ts';
import { unreachable } from '../mcp/http-failure.ts';
import { quote, UnusableTool } from '../schema/findings.ts';
import { isUrl } from './settings.ts';

/** GitHub's, which is among the largest, has 13 MB. */
const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;
const MAX_REFERENCE_HOPS = 16;

/** The document cannot be used. The message follows the words "The document", and names no address. */
export class DocumentProblem extends Error {}

export interface Fetching {
  dispatcher: Dispatcher;
  signal: AbortSignal;
  headers?: Record<string, string>;
}

/** The text of a document, from its file or its URL. */
export async function readDocumentText(spec: string, fetching: Fetching): Promise<string> {
  const text = isUrl(spec) ? await download(spec, fetching) : await readFromDisk(spec);
  if (text.length > MAX_DOCUMENT_BYTES) throw new DocumentProblem(`has more than ${MAX_DOCUMENT_BYTES} bytes`);
  return text;
}

async function readFromDisk(file: string): Promise<string> {
  const bytes = await readFile(file).catch(({ code }: NodeJS.ErrnoException) => {
    throw new DocumentProblem(code === 'ENOENT' ? `is not at ${resolve(file)}` : `cannot be read (${code})`);
  });
  return new TextDecoder(bomEncoding(bytes)).decode(bytes);
}

async function download(url: string, fetching: Fetching): Promise<string> {
  try {
    const { statusCode, body } = await request(url, fetching);
    const text = await readStart(body, MAX_DOCUMENT_BYTES);
    if (statusCode === 200) return text;
    const advice = statusCode >= 300 && statusCode < 400 ? ', a redirect. Give the URL that it leads to' : '';
    throw new DocumentProblem(`was answered with HTTP ${statusCode}${advice}`);
  } catch (error) {
    if (error instanceof DocumentProblem) throw error;
    throw new DocumentProblem(fetching.signal.aborted ? 'did not arrive in time' : unreachable(error as Error).message);
  }
}

export async function parseDocument(text: string): Promise<JsonObject> {
  if (/^\s*</.test(text)) throw new DocumentProblem('is a web page. Give the JSON or YAML that the page shows');
  const document = await parseJsonOrYaml(text).catch((error: Error) => {
    throw new DocumentProblem(`is neither JSON nor YAML: ${oneLine(error.message.split('\n')[0] ?? '', 200)}`);
  });
  if (
    !isObject(document) ||
    !(/^3(\.|$)/.test(String(document.openapi)) || /^2(\.|$)/.test(String(document.swagger)))
  ) {
    throw new DocumentProblem('says neither "openapi: 3.x" nor "swagger: 2.0"');
  }
  if (!isObject(document.paths)) throw new DocumentProblem('has no "paths"');
  return document;
}

async function parseJsonOrYaml(text: string): Promise<unknown> {
  try {
    return JSON.parse(text);
  } catch {
    // Not `yaml`, which reads the settings: that takes six times as long, and so seconds for a large document.
    const { CORE_SCHEMA, load, mergeTag } = await import('js-yaml');
    return load(text, { schema: CORE_SCHEMA.withTags(mergeTag), json: true });
  }
}

/**
 * The object that a part of the document is or refers to. References are followed one at a time, as they are needed,
 * so a broken one costs only the operations that use it. Throws `UnusableTool`.
 */
export function follow(document: JsonObject, part: Json | undefined): JsonObject {
  let found = part;
  for (let hops = 0; isObject(found) && typeof found.$ref === 'string'; hops++) {
    if (hops === MAX_REFERENCE_HOPS) {
      throw new UnusableTool('schema_ref_cycle', `The reference ${quote(found.$ref)} leads only to references.`);
    }
    found = targetIn(document, found.$ref);
  }
  return isObject(found) ? found : {};
}

export function targetIn(document: JsonObject, reference: string): Json {
  if (!reference.startsWith('#')) {
    const message = `The reference ${quote(reference)} leads to another file, which is never read. Bundle the document.`;
    throw new UnusableTool('schema_ref_external', message);
  }
  const target = resolvePointer(document, reference);
  if (target !== undefined) return target;
  throw new UnusableTool('schema_ref_dangling', `The reference ${quote(reference)} leads nowhere. Define its target.`);
}

/** The URL of the first of an object's `servers`, or Swagger's. It may be relative. */
export function serverOf({ servers, host, basePath, schemes }: JsonObject): string | undefined {
  const [server] = itemsOf(servers);
  if (isObject(server) && typeof server.url === 'string') {
    return server.url.replace(/\{([^{}]*)\}/g, (_variable, name) =>
      String(resolvePointer(server, `#/variables/${name}/default`) ?? ''),
    );
  }
  const origin = typeof host === 'string' && host ? `${itemsOf(schemes)[0] ?? 'https'}://${host}` : '';
  return origin + (typeof basePath === 'string' ? basePath : '') || undefined;
}

export const securitySchemesOf = ({ securityDefinitions, components }: JsonObject): JsonObject[] =>
  itemsOf(securityDefinitions ?? membersOf(components).securitySchemes).map(membersOf);

export const textOf = (value: Json | undefined): string => (typeof value === 'string' ? value : '');
export const membersOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
