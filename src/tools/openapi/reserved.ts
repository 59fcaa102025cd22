import type { JsonObject } from '../../util/json.ts';
import { securitySchemesOf, textOf } from './document.ts';
import type { IsReserved } from './endpoint.ts';

/** Headers that carry credentials, frame the request, or tell a proxy or framework to treat it as another one. */
const RESERVED_HEADER = new RegExp(
  '^(authorization|cookie|host|accept|accept-encoding|content-(type|length|encoding)|transfer-encoding|connection|' +
    'keep-alive|upgrade|expect|te|trailer|forwarded|idempotency-key|traceparent|proxy-.*|(x-)?api-?key|' +
    'x-(forwarded-.*|real-ip|(original|rewrite)-ur[il]|(http-)?method(-override)?|(auth|access)-token))$',
);
const RESERVED_QUERY = /^(access_token|api_?key|_method)$/;

/** The usual names, those of the document's security schemes, and the headers that the configuration sets. */
export function reservedIn(document: JsonObject, configuredHeaders: readonly string[]): IsReserved {
  // CGI reads "-" and "_" in a header's name as the same, and PHP reads `api.key[]` as `api_key`.
  const keyOf = (place: string, name: string) =>
    place === 'header'
      ? name.toLowerCase().replaceAll('_', '-')
      : name.trim().toLowerCase().replace(/\[.*/s, '').replace(/[. ]/g, '_');
  const named = new Set(
    [...securitySchemesOf(document), ...configuredHeaders.map((name) => ({ in: 'header', name }))].map(
      (scheme) => `${scheme.in} ${keyOf(textOf(scheme.in), textOf(scheme.name))}`,
    ),
  );
  return (place, name) => {
    const key = keyOf(place, name);
    const isUsual = place === 'header' ? RESERVED_HEADER.test(key) : place === 'query' && RESERVED_QUERY.test(key);
    return isUsual || named.has(`${place} ${key}`);
  };
}
