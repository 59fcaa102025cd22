import querystring from 'node:querystring';
import type { JsonObject } from '../../util/json.ts';
import { memberOf } from '../../util/json-schema.ts';
import { ToolError } from '../functions/errors.ts';
import { type Endpoint, PATH_VARIABLE } from './endpoint.ts';
import { writeInline } from './styles.ts';
import { fitsParts } from './wildcards.ts';

/** Sorts before any character of a real path. */
const VARIABLE = '\0';
/** Servers and proxies resolve these segments, and some do so after decoding the path, or decoding it twice. */
const STEPS_ASIDE = /(^|[/\\]|%2f|%5c)(\.|%2e){1,2}($|[/\\;]|%2f|%5c)/i;

/** An operation's method, and the segments of its path with each variable as one character. */
export interface Route {
  method: string;
  shape: string[];
}

/** Some documents put a fixed query, or a fragment that keeps two operations apart, into a path. */
const withoutQuery = (template: string) => template.replace(/[?#].*/s, '');
const segmentsOf = (path: string) => path.toLowerCase().split(/[/\\]/).filter(Boolean);
export const shapeOf = (template: string) => segmentsOf(withoutQuery(template).replace(PATH_VARIABLE, VARIABLE));

/** The path of a request, encoded. Throws a `ToolError` if the arguments would lead it out of its template. */
export function fillPath(routes: readonly Route[], { method, path, parameters }: Endpoint, input: JsonObject): string {
  const filled = withoutQuery(path).replace(/\{([^{}]+)\}|[^\x21-\x7e]+/g, (found, name?: string) => {
    const parameter = parameters.find((one) => one.in === 'path' && one.name === name);
    if (!parameter) return encodeURIComponent(found);
    const value = memberOf(input, parameter.argument) ?? null;
    if (/^[\s/\\]*$/.test(writeInline('', value, { style: 'simple', explode: false }))) {
      throw new ToolError(`Invalid arguments: ${parameter.argument} must not be empty.`);
    }
    return writeInline(parameter.name, value, parameter, encodeURIComponent);
  });
  // Many frameworks decode a path before they route it, so an encoded slash can be a slash.
  const decoded = querystring.unescape(filled);
  if (STEPS_ASIDE.test(decoded)) throw new ToolError('Invalid arguments: a path cannot hold "." or ".." as a segment.');

  const segments = segmentsOf(decoded);
  const fits = (shape: string[]) =>
    shape.length === segments.length && shape.every((one, at) => fitsParts(one.split(VARIABLE), segments[at] ?? ''));
  const own = shapeOf(path);
  // Of two templates that fit, a router takes the one that is first to have fixed text.
  const wins = (other: string[]) => fits(other) && (!fits(own) || other.join('/') > own.join('/'));
  if (routes.some((route) => route.method === method && wins(route.shape))) {
    throw new ToolError('Invalid arguments: they would make this the path of another operation.');
  }
  return filled;
}
