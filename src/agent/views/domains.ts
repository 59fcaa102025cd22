// Which origins a view may reach. A server's entries go into a header, so each must be an origin and nothing more.
import { z } from 'zod';
import { DOMAIN_KINDS, type ViewDomains } from '../../protocol/views.ts';
import { isObject, type Json } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { found } from '../../util/validation.ts';

/** A wildcard needs two labels after it, so that `*.com` is refused. */
const ORIGIN = /^(https?|wss?):\/\/(\*\.(?=[a-z0-9-]+\.))?[a-z0-9-]+(\.[a-z0-9-]+)*(:\d{1,5})?$/;
const ORIGIN_CHARS = 100;
/** For each kind. The frame's address holds them all, and proxies refuse a long one. */
export const MAX_DOMAINS = 16;

/** As people write an origin: in any case, with a closing slash, or with no scheme. */
const tidy = (text: string) =>
  (text.includes('://') ? text.trim() : `https://${text.trim()}`).toLowerCase().replace(/\/$/, '');

const isOrigin = (text: string) => text.length <= ORIGIN_CHARS && ORIGIN.test(text);

export const viewOriginSchema = z
  .string()
  .overwrite(tidy)
  .refine(isOrigin, found('must be an origin, such as https://cdn.example.com or https://*.example.com'));

export const viewSettingsSchema = z.strictObject({
  enabled: z.boolean().default(true),
  /** For each third party, by the name that rules use, the origins that its views may reach if they declare them. */
  domains: z
    .record(
      z.string().regex(/^[a-z]+:[a-z0-9_]+$/, 'must name one source, such as app:warehouse'),
      z.array(viewOriginSchema),
    )
    .default({}),
});

function covers(allowed: string, declared: string): boolean {
  const [scheme = '', suffix] = allowed.split('*');
  return suffix === undefined ? allowed === declared : declared.startsWith(scheme) && declared.endsWith(suffix);
}

/** Splits what a view declares into what it may reach and the rest. Without `allowed`, any origin may be reached. */
export function admitDomains(
  declared: Json | undefined,
  allowed?: readonly string[],
): { csp: ViewDomains; blockedDomains: string[] } {
  const blocked = new Set<string>();
  const admitted = DOMAIN_KINDS.map((kind) => {
    const origins = new Set<string>();
    for (const entry of [(isObject(declared) && declared[kind]) || []].flat()) {
      if (typeof entry !== 'string') continue;
      const origin = tidy(entry);
      const mayReach = isOrigin(origin) && (allowed?.some((other) => covers(other, origin)) ?? true);
      if (mayReach && origins.size < MAX_DOMAINS) origins.add(origin);
      else if (blocked.size < MAX_DOMAINS) blocked.add(oneLine(entry, ORIGIN_CHARS));
    }
    return [kind, [...origins]];
  });
  return { csp: Object.fromEntries(admitted), blockedDomains: [...blocked] };
}
