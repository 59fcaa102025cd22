// Revoking tokens at their provider (RFC 7009). The requests wait in the outbox, so an outage or a crash only delays them.
import type { Db } from '../../infra/store/store.ts';
import type { Keyring } from '../identity/keyring.ts';
import { enqueue, NO_TENANT, type WebhookSigner } from '../outbox/outbox.ts';
import { currentClient } from './clients.ts';
import type { OAuthCredentials, Provider } from './connections.ts';
import { type Connector, OPERATOR } from './definition.ts';
import { CONNECTOR_REACH, loadOAuthClient } from './oauth-client.ts';

/** The kind of recipient in the outbox, and what these messages are sealed for. */
export const REVOCATION = 'revocation';

interface Revocation {
  url: string;
  client: Provider['client'];
  authMethods?: string[];
  form: { token: string; token_type_hint: string };
}

/** Stores a request for each token, if the provider takes any. They name no tenant, so that they outlast an erasure. */
export async function enqueueRevocation(
  db: Db,
  keyring: Keyring,
  credentials: OAuthCredentials,
  connector?: Connector,
): Promise<void> {
  const { revocation_endpoint: url, token_endpoint_auth_methods_supported: authMethods } = credentials.metadata;
  if (!url) return;
  const client = currentClient(credentials, connector);
  // Custom connectors share one recipient's slots, so that no tenant can take them all.
  const recipient = connector?.owner === OPERATOR ? `${REVOCATION}:${connector.id}` : REVOCATION;
  const tokens = { refresh_token: credentials.refreshToken, access_token: credentials.accessToken };
  for (const [token_type_hint, token] of Object.entries(tokens)) {
    if (!token) continue;
    const revocation: Revocation = { url, client, authMethods, form: { token, token_type_hint } };
    await enqueue(db, { tenant_id: NO_TENANT, recipient, body: keyring.seal(JSON.stringify(revocation), REVOCATION) });
  }
}

export function revocationSigner(keyring: Keyring): WebhookSigner {
  return async (message) => {
    const json = keyring.open(message.body, REVOCATION);
    if (!json) return undefined;
    const { url, client, authMethods = [], form }: Revocation = JSON.parse(json);
    const { client_id, client_secret = '' } = client;
    const { selectClientAuthMethod } = await loadOAuthClient();
    const headers: Record<string, string> = { 'content-type': 'application/x-www-form-urlencoded' };
    const body = new URLSearchParams({ client_id, ...form });
    if (selectClientAuthMethod(client, authMethods) === 'client_secret_basic') {
      headers.authorization = `Basic ${btoa(`${client_id}:${client_secret}`)}`;
    } else {
      // Servers on the Python SDK require the field, even of a client that has no secret.
      body.set('client_secret', client_secret);
    }
    return { url, reach: CONNECTOR_REACH, headers, body: body.toString(), refusalIsFinal: true };
  };
}
