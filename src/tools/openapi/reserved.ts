import type { JsonObject } from '../../util/json.ts';
import { securitySchemesOf, textOf } from './document.ts';

/** Headers that carry credentials, frame the request, or tell a proxy or framework to treat it as another one. */
const RESERVED_HEADER = new RegExp(
  '^(authorization|cookie|host|accept|accept-encoding|content-(type|length|encoding)|transfer-encoding|connection|' +
    'keep-alive|upgrade|expect|te|trailer|forwarded|idempotency-key|traceparent|proxy-.*|(x-)?api-?key|' +
    'x-(forwarded-.*|real-ip|(original|rewrite)-ur[il]|(http-)?method(-override)?|(auth|access)-token))$',
);
const RESERVED_QUERY = /^(access_token|api_?key|_method)$/;

/** The parameters that one API reserves beyond the usual ones. */
export type Reserved = ReadonlySet<string>;

/** CGI reads "-" and "_" in a header's name as the same, and PHP reads `api.key[]` as `api_key`. */
const keyOf = (place: string, name: string) =>
  place === 'header'
    ? name.toLowerCase().replaceAll('_', '-')
    : name.trim().toLowerCase().replace(/\[.*/s, '').replace(/[. ]/g, '_');

/** The parameters of the document's security schemes, and the headers that the configuration sets. */
export function reservedIn(document: JsonObject, configuredHeaders: readonly string[]): Reserved {
  return new Set(
    [...securitySchemesOf(document), ...configuredHeaders.map((name) => ({ in: 'header', name }))].map(
      (scheme) => `${scheme.in} ${keyOf(textOf(scheme.in), textOf(scheme.name))}`,
    ),
  );
}

/** Whether the model is kept from setting a parameter, since it is a credential or decides where a request goes. */
export function isReserved(reserved: Reserved, place: string, name: string): boolean {
  const key = keyOf(place, name);
  const isUsual = place === 'header' ? RESERVED_HEADER.test(key) : place === 'query' && RESERVED_QUERY.test(key);
  return isUsual || reserved.has(`${place} ${key}`);
}
