// A connector as the platform API takes and shows it.
import { z } from 'zod';
import { type ConnectorDefinition, connectorSchema } from './definition.ts';

const { keyHeader, clientId, clientSecret, clientMetadata, unsafeAssumePkce, ...sameName } = connectorSchema.shape;

/** A connector's settings, under the API's names. */
export const connectorFieldsSchema = z.strictObject({
  ...sameName,
  key_header: keyHeader,
  client_id: clientId,
  client_secret: clientSecret.describe('Never shown again. Left out, it stays while `client_id` and `url` do.'),
  client_metadata: clientMetadata,
  unsafe_assume_pkce: unsafeAssumePkce,
});

export const connectorRecordSchema = connectorFieldsSchema.omit({ client_secret: true }).extend({
  id: z.string(),
  has_client_secret: z.boolean(),
  configured: z.boolean().describe('It is in the configuration, and can be changed only there.'),
  redirect_uri: z.string().describe('To register with the provider, along with `client_id`.'),
  connections: z.int().describe('How many visitors have connected it.'),
});

export type ConnectorFields = z.input<typeof connectorFieldsSchema>;
export type ConnectorRecord = z.output<typeof connectorRecordSchema>;

export function definitionOf(body: z.output<typeof connectorFieldsSchema>): ConnectorDefinition {
  const { key_header, client_id, client_secret, client_metadata, unsafe_assume_pkce, ...rest } = body;
  return {
    ...rest,
    keyHeader: key_header,
    clientId: client_id,
    clientSecret: client_secret,
    clientMetadata: client_metadata,
    unsafeAssumePkce: unsafe_assume_pkce,
  };
}
