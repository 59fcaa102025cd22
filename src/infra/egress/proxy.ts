import { isIP } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import ipaddr from 'ipaddr.js';
import { TurnpikeError } from '../../util/errors.ts';
import { type Env, readVariable } from '../env.ts';
import { isLoopback, parseNetworks, within } from './judge.ts';
import { isLocalhost } from './resolve.ts';

export interface Target {
  /** An IPv6 address has no brackets. */
  hostname: string;
  port: number;
  https: boolean;
}

export interface ProxyServer extends Target {
  authorization?: string;
}

/** The proxy for a target, if any. `addresses` are those of its name, as far as they are known. */
export type ChooseProxy = (target: Target, addresses: readonly string[]) => ProxyServer | undefined;

type Exemption = (target: Target, addresses: readonly string[]) => boolean;

/** Reads `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. Throws `invalid_setting` if a proxy's URL is unusable. */
export function readProxySettings(env: Env): ChooseProxy {
  const forHttps = readProxy(env, 'HTTPS_PROXY');
  const forHttp = readProxy(env, 'HTTP_PROXY');
  const entries =
    readEitherCase(env, 'NO_PROXY')
      .value?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  const exemptions = [isThisMachine, ...entries.map(readExemption)];
  return (target, addresses) => {
    const proxy = target.https ? forHttps : forHttp;
    return proxy && !exemptions.some((exempts) => exempts(target, addresses)) ? proxy : undefined;
  };
}

const isThisMachine: Exemption = ({ hostname }, addresses) => isLocalhost(hostname) || addresses.some(isLoopback);

/** The lower-case variable wins, as it does in curl. */
function readEitherCase(env: Env, upperCase: string) {
  const name = readVariable(env, upperCase.toLowerCase()) ? upperCase.toLowerCase() : upperCase;
  return { name, value: readVariable(env, name) };
}

function readProxy(env: Env, variable: string): ProxyServer | undefined {
  const { name, value } = readEitherCase(env, variable);
  if (!value) return undefined;
  const url = URL.parse(value.includes('://') ? value : `http://${value}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname !== '/' || url.search || url.hash) {
    // The value may hold a password, so it is not quoted.
    const advice = 'such as http://proxy.example:3128, with any user name and password percent-encoded';
    throw new TurnpikeError('invalid_setting', `${name} must be the URL of an HTTP proxy, ${advice}.`);
  }
  const credentials = Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64');
  return { ...targetOf(url), authorization: url.username || url.password ? `Basic ${credentials}` : undefined };
}

export function targetOf({ hostname, port, protocol }: { hostname: string; port: string; protocol: string }): Target {
  const https = protocol === 'https:';
  return { hostname: withoutBrackets(hostname), port: Number(port) || (https ? 443 : 80), https };
}

const withoutBrackets = (host: string) => host.replace(/^\[(.*)\]$/, '$1');

/** One entry of `NO_PROXY`: `*`, a domain, an address or a CIDR range, with or without a port. */
function readExemption(entry: string): Exemption {
  const [, host = entry, port] = (!isIP(entry) && /^(.+):(\d+)$/.exec(entry)) || [];
  const matchesHost = hostMatcher(withoutBrackets(host));
  return (target, addresses) => (!port || Number(port) === target.port) && matchesHost(target, addresses);
}

function hostMatcher(host: string): Exemption {
  if (host === '*') return () => true;
  const range = isIP(host) ? `${host}/${isIP(host) === 4 ? 32 : 128}` : host;
  if (ipaddr.isValidCIDR(range)) {
    const networks = parseNetworks([range]);
    return (_target, addresses) => addresses.some((address) => within(ipaddr.process(address), networks));
  }
  const suffix = `.${host.replace(/^\*?\.|\.$/g, '')}`;
  return ({ hostname }) => `.${hostname.replace(/\.$/, '')}`.endsWith(suffix);
}
