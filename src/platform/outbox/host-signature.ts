import { createHmac } from 'node:crypto';

/** The Standard Webhooks signature, keyed with the host key, which the host already has. */
export function hostSignature(hostKey: string, id: string, timestamp: string, body: string | Uint8Array): string {
  return `v1,${createHmac('sha256', hostKey).update(`${id}.${timestamp}.`).update(body).digest('base64')}`;
}

export function signForHost(hostKey: string, id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': hostSignature(hostKey, id, timestamp, body),
  };
}
