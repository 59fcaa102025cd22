import type { Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { promisify } from 'node:util';
import type * as undici from 'undici';
import { untilAborted } from '../../util/abort.ts';
import type { Env } from '../env.ts';
import { Agent, buildConnector, nodeHttp } from './clients.ts';
import { CONNECT_TIMEOUT_MS, dialTcp } from './dial.ts';
import { judge, parseNetworks, REFUSALS, type Reach, type Refusal } from './judge.ts';
import { readProxySettings, type Target, targetOf } from './proxy.ts';
import { queryDns, systemResolver } from './resolve.ts';
import { openTunnel } from './tunnel.ts';

export type { Reach } from './judge.ts';

/** Well under the shortest idle timeout in common use, Gunicorn's two seconds. */
const BRIEF_KEEP_ALIVE_MS = 1_000;
/** How long a connection through the proxy waits for this machine's own answer about a configured server's name. */
const PROXIED_LOOKUP_MS = 1_000;

/** Replaces DNS, dialling or trust in certificates. Every address is still judged. */
export interface Network {
  /** The addresses of a name. Defaults to DNS for apps, and to the system's resolver for the rest. */
  resolve?(hostname: string): Promise<string[]>;
  /** Opens a TCP connection to one of the addresses, all of which were judged. */
  dial?(addresses: readonly string[], port: number): Promise<Socket>;
  /** The certificate authorities to trust, as PEM, in place of Node's. */
  ca?: string | string[];
}

interface EgressOptions extends Network {
  /** CIDR ranges that `development` may reach. */
  devNetworks: readonly string[];
  /** Where the proxy's variables are read. Without it, every connection is direct. */
  env?: Env;
}

/** All outbound HTTP goes through these dispatchers. They check each address and follow no redirect. */
export interface Egress {
  /**
   * `brief` reuses only connections that were busy a moment ago. It suits a request that cannot be repeated,
   * which would be lost on a connection that the server is just closing as idle.
   */
  dispatcher(reach: Reach, keepAlive?: 'usual' | 'brief'): undici.Dispatcher;
  /** For a library that takes one of Node's agents and no dispatcher. Its reach is `internal`. */
  nodeAgent(protocol: string): HttpAgent;
  /** Ends every dispatcher's connection, and the requests on them. */
  close(): Promise<void>;
}

/** The address was refused, so no connection was opened. The message names no address. */
export class EgressError extends Error {
  override readonly name = 'EgressError';
  readonly code: Refusal;

  constructor(code: Refusal) {
    super(REFUSALS[code]);
    this.code = code;
  }
}

export function createEgress({ devNetworks, env = {}, resolve, dial = dialTcp, ca }: EgressOptions): Egress {
  const networks = parseNetworks(devNetworks);
  const chooseProxy = readProxySettings(env);
  const startTls = promisify(buildConnector({ timeout: CONNECT_TIMEOUT_MS, ca }));
  const lookUpInSystem = systemResolver();
  const resolvers = {
    internal: lookUpInSystem,
    public: queryDns,
    development: networks.length > 0 ? lookUpInSystem : queryDns,
  };

  const lookUp = async (reach: Reach, { hostname }: Target) =>
    isIP(hostname) ? [hostname] : (resolve ?? resolvers[reach])(hostname);

  /** Those of the addresses that may be reached. Throws if there are none. */
  function allowedOf(addresses: string[], reach: Reach, { https }: Target): string[] {
    const verdicts = addresses.map((address) => judge({ address, https }, reach, networks));
    const allowed = addresses.filter((_, index) => verdicts[index] === 'allowed');
    if (allowed.length > 0) return allowed;
    throw new EgressError(verdicts.findLast((verdict) => verdict !== 'allowed') ?? 'not_an_address');
  }

  /** Where only the proxy can resolve outside names, a lookup fails or hangs. The answer is then empty. */
  const lookUpBriefly = (target: Target): Promise<string[]> =>
    untilAborted(lookUp('internal', target), AbortSignal.timeout(PROXIED_LOOKUP_MS)).catch(() => []);

  /** The name is resolved once, so its answer cannot change between the judgement and the connection. */
  async function open(reach: Reach, target: Target): Promise<Socket> {
    // A proxy is given the name only of a server that the operator chose. For an app it gets the judged address.
    const mayGoByName = reach === 'internal' && chooseProxy(target, []) !== undefined;
    const addresses = await (mayGoByName ? lookUpBriefly(target) : lookUp(reach, target));
    const allowed = mayGoByName && addresses.length === 0 ? [] : allowedOf(addresses, reach, target);
    // Given the name, the proxy could pick an address that was refused here.
    const byName = mayGoByName && allowed.length === addresses.length;
    const proxy = chooseProxy(target, allowed);
    if (!proxy) return dial(allowed, target.port);
    return openTunnel(proxy, () => dialProxy(proxy), byName ? [target.hostname] : allowed, target.port);
  }

  async function dialProxy(proxy: Target): Promise<Socket> {
    const allowed = allowedOf(await lookUp('internal', proxy), 'internal', proxy);
    return secure(await dial(allowed, proxy.port), proxy);
  }

  /** Starts TLS if the target uses it. The certificate is checked against the name, whatever address was dialled. */
  async function secure(httpSocket: Socket, { hostname, port, https }: Target): Promise<Socket> {
    if (!https) return httpSocket;
    const servername = isIP(hostname) ? undefined : hostname;
    return startTls({ protocol: 'https:', hostname, servername, port: String(port), httpSocket }) as Promise<Socket>;
  }

  function connect(reach: Reach, target: Target, done: undici.buildConnector.Callback): void {
    open(reach, target)
      .then((socket) => secure(socket, target))
      .then(
        (socket) => done(null, socket),
        (error) => done(error, null),
      );
  }

  function agentsFor(reach: Reach) {
    const connector: undici.buildConnector.connector = (url, done) => connect(reach, targetOf(url), done);
    return {
      usual: new Agent({ connect: connector }),
      brief: new Agent({
        connect: connector,
        keepAliveTimeout: BRIEF_KEEP_ALIVE_MS,
        keepAliveMaxTimeout: BRIEF_KEEP_ALIVE_MS,
      }),
    };
  }

  const agents = {
    internal: agentsFor('internal'),
    public: agentsFor('public'),
    development: agentsFor('development'),
  };
  return {
    dispatcher: (reach, keepAlive = 'usual') => agents[reach][keepAlive],
    nodeAgent(protocol) {
      const https = protocol === 'https:';
      return Object.assign(new (https ? HttpsAgent : nodeHttp.Agent)({ keepAlive: true }), {
        createConnection: ({ host, port }: { host: string; port: number }, done: undici.buildConnector.Callback) =>
          connect('internal', { hostname: host, port: Number(port), https }, done),
      });
    },
    async close() {
      await Promise.all(Object.values(agents).flatMap(({ usual, brief }) => [usual.destroy(), brief.destroy()]));
    },
  };
}
