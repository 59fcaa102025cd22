import { z } from 'zod';
import { tenantIdSchema } from '../../protocol/visitor.ts';
import { slugify } from '../../tools/naming.ts';
import { bearerTokenSchema, httpUrlSchema, lineSchema } from '../../util/validation.ts';
import { appUrlSchema } from '../apps/urls.ts';

const scopeSchema = z
  .string()
  .trim()
  .regex(/^[!#-[\]-~]{1,256}$/, 'must be one scope, without spaces or quotes');

export const connectorSchema = z.strictObject({
  name: lineSchema(64),
  url: appUrlSchema((_, text) => (text.includes('#') ? 'must not have a fragment' : undefined)),
  tenants: z.array(z.string().trim().pipe(tenantIdSchema)).min(1).optional().describe('Without it, every tenant.'),
  auth: z.enum(['oauth', 'key']).optional().describe('With `key`, each visitor pastes a key in place of a sign-in.'),
  keyHeader: z
    .string()
    .trim()
    .toLowerCase()
    .regex(/^[\w-]{1,64}$/, 'must be the name of a header')
    .optional()
    .describe('The header for the key. Without it, the key is a bearer token.'),
  clientId: bearerTokenSchema.optional(),
  clientSecret: bearerTokenSchema.optional(),
  scopes: z.array(scopeSchema).max(100).optional().describe('Asked for in place of those that the server names.'),
  issuer: httpUrlSchema.optional().describe("The issuer that the provider's metadata must name."),
  resource: z
    .union([lineSchema(2048), z.literal(false)])
    .optional()
    .describe('The `resource` parameter, or false to leave it out.'),
  clientMetadata: z.boolean().optional().describe('False if the provider cannot reach this deployment.'),
  unsafeAssumePkce: z.boolean().optional().describe('For a provider that supports PKCE without saying so.'),
});

export type ConnectorDefinition = z.output<typeof connectorSchema>;

/** The owner of the connectors that are no one tenant's. */
export const OPERATOR = '';

export interface Connector extends ConnectorDefinition {
  /** A slug of its name, and the prefix of its tools. */
  id: string;
  /** `OPERATOR`, or the tenant whose custom connector it is. */
  owner: string;
}

/** A tenant chooses a custom connector's name, so no rule may go by that. */
export const ruleNameOf = ({ id, owner }: Connector): string => (owner === OPERATOR ? `connector:${id}` : 'custom');

/** The `connectors` setting. */
export const connectorsSchema = z.array(
  connectorSchema.transform(
    (definition): Connector => ({ ...definition, id: slugify(definition.name), owner: OPERATOR }),
  ),
);

/** What a connector's secrets are sealed for, so that a value copied to another row does not open. */
export const connectorKey = (owner: string, id: string): string => JSON.stringify(['connector', owner, id]);
