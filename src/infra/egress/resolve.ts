import dns from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** How long to wait for the second address family. Some name servers never answer an IPv6 query (RFC 4074). */
const OTHER_FAMILY_MS = 500;

export const isLocalhost = (hostname: string): boolean => /(^|\.)localhost\.?$/.test(hostname);

/** System lookups share a few threads, so connections that want the same name share one lookup. */
export function systemResolver(): (hostname: string) => Promise<string[]> {
  const pending = new Map<string, Promise<string[]>>();
  return (hostname) => {
    const answer =
      pending.get(hostname) ??
      dns
        .lookup(hostname, { all: true })
        .then((records) => records.map((record) => record.address))
        .finally(() => pending.delete(hostname));
    pending.set(hostname, answer);
    return answer;
  };
}

/**
 * Resolves names that apps choose. A DNS query takes no thread, so an app whose name server stalls cannot block the two
 * threads on which the system looks up every other name, such as the model's.
 */
export async function queryDns(hostname: string): Promise<string[]> {
  if (isLocalhost(hostname)) return ['127.0.0.1'];
  const addresses: string[][] = [[], []];
  const queries = [dns.resolve4(hostname), dns.resolve6(hostname)].map(async (answer, family) => {
    addresses[family] = await answer;
  });
  const gracePeriod = Promise.any(queries).then(() => sleep(OTHER_FAMILY_MS, undefined, { ref: false }));
  await Promise.race([Promise.allSettled(queries), gracePeriod.catch(() => {})]);
  return addresses.flat();
}
