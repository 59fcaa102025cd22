import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';

/**
 * Which addresses a request may connect to.
 * - `internal`: the host, configured servers and models, which may be private or on loopback.
 * - `public`: apps, over https to public addresses only.
 * - `development`: as `public`, and also the operator's development networks, over http too.
 */
export type Reach = 'internal' | 'public' | 'development';

export const REFUSALS = {
  not_an_address: 'its name did not resolve to an IP address',
  metadata: 'its address belongs to a cloud metadata service',
  link_local: 'its address is link-local',
  not_unicast: 'its address is for multicast or broadcast',
  loopback: 'its address is loopback, and only public addresses are allowed',
  private_range: 'its address is private, and only public addresses are allowed',
  reserved_range: 'its address is reserved, and only public addresses are allowed',
  not_https: 'it does not use https',
} as const;

export type Refusal = keyof typeof REFUSALS;
type Verdict = 'allowed' | Refusal;

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

export const parseNetworks = (ranges: readonly string[]): Range[] => ranges.map((range) => ipaddr.parseCIDR(range));

export const within = (address: Address, networks: readonly Range[]) =>
  networks.some((network) => network[0].kind() === address.kind() && address.match(network));

/** Cloud metadata addresses that are not link-local: Alibaba, Azure, Oracle, and on IPv6 AWS, Google and Oracle. */
const METADATA = parseNetworks([
  '100.100.100.200/32',
  '168.63.129.16/32',
  '192.0.0.192/32',
  'fd00:ec2::/32',
  'fd20:ce::254/128',
  'fd00:c1::a9fe:a9fe/128',
]);
const GLOBAL_IPV6 = parseNetworks(['2000::/3']);
/** IPv4-compatible, translated and NAT64 addresses, which end in an IPv4 address. */
const ENDS_IN_IPV4 = parseNetworks(['::/96', '::ffff:0:0:0/96', '64:ff9b::/96', '64:ff9b:1::/48']);
/** An IPv6-only network reaches all of public IPv4 through this prefix. */
const PUBLIC_NAT64 = parseNetworks(['64:ff9b::/96']);

/** The IPv4 address that a translator or a tunnel would deliver to. */
function embeddedIpv4(address: Address): Address | undefined {
  const range = address.range();
  if (address.kind() === 'ipv4' || range === 'loopback' || range === 'unspecified') return undefined;
  const bytes = address.toByteArray();
  if (range === '6to4') return new ipaddr.IPv4(bytes.slice(2, 6));
  if (range === 'teredo') return new ipaddr.IPv4(bytes.slice(12).map((byte) => byte ^ 0xff));
  return within(address, ENDS_IN_IPV4) ? new ipaddr.IPv4(bytes.slice(12)) : undefined;
}

function classify(address: Address): 'public' | Refusal {
  if (within(address, METADATA)) return 'metadata';
  const embedded = embeddedIpv4(address);
  if (embedded) {
    const inner = classify(embedded);
    return inner === 'public' && !within(address, PUBLIC_NAT64) ? 'reserved_range' : inner;
  }
  switch (address.range()) {
    case 'unicast':
      return address.kind() === 'ipv4' || within(address, GLOBAL_IPV6) ? 'public' : 'reserved_range';
    case 'linkLocal':
      return 'link_local';
    case 'multicast':
    case 'broadcast':
      return 'not_unicast';
    // Dialling 0.0.0.0 or :: reaches this machine.
    case 'unspecified':
    case 'loopback':
      return 'loopback';
    case 'private':
    case 'uniqueLocal':
    case 'carrierGradeNat':
      return 'private_range';
    default:
      return 'reserved_range';
  }
}

export const isLoopback = (address: string): boolean => classify(ipaddr.process(address)) === 'loopback';

/** Whether a connection may be opened to one IP address. */
export function judge(
  target: { address: string; https: boolean },
  reach: Reach,
  devNetworks: readonly Range[],
): Verdict {
  if (!isIP(target.address) || !ipaddr.isValid(target.address)) return 'not_an_address';
  const address = ipaddr.process(target.address);
  const kind = classify(address);
  if (kind === 'metadata' || kind === 'link_local' || kind === 'not_unicast') return kind;
  if (reach === 'internal' || (reach === 'development' && within(address, devNetworks))) return 'allowed';
  if (kind !== 'public') return kind;
  return target.https ? 'allowed' : 'not_https';
}
