import { signForHost } from './host-signature.ts';
import type { Courier } from './outbox.ts';

export const HOST = 'host';

export function hostCourier(url: string | undefined, hostKey: string): Courier {
  return ({ id, body }) => (url ? { url, reach: 'internal', headers: signForHost(hostKey, id, body) } : undefined);
}
