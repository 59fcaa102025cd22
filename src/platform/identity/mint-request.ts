import { z } from 'zod';
import { tenantIdSchema, visitorIdSchema } from '../../protocol/visitor.ts';
import { policySchema } from '../../tools/capabilities.ts';
import { localeSchema, timezoneSchema } from '../../util/locale.ts';
import { oneLine } from '../../util/text.ts';
import { bearerTokenSchema, httpUrlSchema, orAbsent } from '../../util/validation.ts';

/** Grants travel inside the token, and proxies refuse headers past about 8 KB. */
const MAX_GRANTS_BYTES = 4096;
/** A longer name is cut, since its user chose it and the mint must not fail for that. */
const MAX_NAME_CHARS = 120;
const MAX_INSTRUCTIONS_CHARS = 8_000;

/** Many hosts number their customers and users. A number past 2^53 has lost digits, and is refused. */
const idText = z.preprocess((id) => (Number.isSafeInteger(id) ? String(id) : id), z.string().trim());

/** Strict, and a tenant cannot be blank: a slip here would put two customers in one tenant. */
export const mintRequestSchema = z
  .strictObject({
    tenant_id: idText.pipe(tenantIdSchema).default('default'),
    visitor_id: orAbsent(
      idText.pipe(visitorIdSchema).refine((id) => id.toLowerCase() !== 'sveda-admin', 'is a reserved id'),
    ),
    role: orAbsent(
      z
        .string()
        .trim()
        .pipe(z.enum(['owner', 'staff'])),
    ),
    host_mcp_url: orAbsent(httpUrlSchema),
    host_mcp_token: orAbsent(bearerTokenSchema),
    host_api_token: orAbsent(bearerTokenSchema),
    policy: orAbsent(z.string().trim().max(64)),
    grants: policySchema
      .refine(
        (grants) => Buffer.byteLength(JSON.stringify(grants)) <= MAX_GRANTS_BYTES,
        `must be at most ${MAX_GRANTS_BYTES} bytes as JSON; use patterns or a policy`,
      )
      .nullish(),
    name: orAbsent(z.string().transform((name) => oneLine(name, MAX_NAME_CHARS))),
    instructions: orAbsent(z.string().trim().max(MAX_INSTRUCTIONS_CHARS)),
    timezone: orAbsent(timezoneSchema),
    locale: orAbsent(localeSchema),
  })
  .refine(
    (request) => (request.host_mcp_url === undefined) === (request.host_mcp_token === undefined),
    'host_mcp_url and host_mcp_token go together: send both or neither',
  );

export interface MintRequest {
  tenant_id?: string | number;
  visitor_id?: string | number;
  role?: 'owner' | 'staff';
  host_mcp_url?: string;
  host_mcp_token?: string;
  /** The user's own token for the APIs in the `apis` setting. Without it, they are offered no operation. */
  host_api_token?: string;
  policy?: string;
  grants?: z.output<typeof policySchema>;
  name?: string;
  instructions?: string;
  timezone?: string;
  locale?: string;
}

export interface MintReply {
  token: string;
  visitor_id: string;
  expires_in: number;
}
