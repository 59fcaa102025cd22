import { signForHost } from './host-signature.ts';
import type { WebhookSigner } from './outbox.ts';

export const HOST = 'host';

export function hostWebhookSigner(url: string | undefined, hostKey: string): WebhookSigner {
  return ({ id, body }) => (url ? { url, reach: 'internal', headers: signForHost(hostKey, id, body) } : undefined);
}
