import dns from 'node:dns/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** Some name servers never answer a question about IPv6 (RFC 4074), and the resolver would go on asking. */
const OTHER_FAMILY_MS = 500;

const isLocalhost = (hostname: string): boolean => /(^|\.)localhost\.?$/.test(hostname);

/** Lookups take turns on a few threads, so a slow name gets one lookup at a time however many connections want it. */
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
 * For names that apps choose. It takes no thread, so apps whose name servers stall cannot use up the two on which the
 * system looks up everyone else's names, the model's among them.
 */
export async function askDns(hostname: string): Promise<string[]> {
  if (isLocalhost(hostname)) return ['127.0.0.1'];
  const addresses: string[][] = [[], []];
  const questions = [dns.resolve4(hostname), dns.resolve6(hostname)].map(async (answer, family) => {
    addresses[family] = await answer;
  });
  const patience = Promise.any(questions).then(() => sleep(OTHER_FAMILY_MS, undefined, { ref: false }));
  await Promise.race([Promise.allSettled(questions), patience.catch(() => {})]);
  return addresses.flat();
}
