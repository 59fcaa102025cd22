import { isIP, type Socket } from 'node:net';
import { Agent, buildConnector, type Dispatcher } from 'undici';
import { CONNECT_TIMEOUT_MS, dialTcp } from './dial.ts';
import { judge, parseNetworks, REFUSALS, type Reach, type Refusal } from './judge.ts';
import { queryDns, systemResolver } from './resolve.ts';

export type { Reach } from './judge.ts';

/** Well under the shortest idle timeout in common use, Gunicorn's two seconds. */
const BRIEF_KEEP_ALIVE_MS = 1_000;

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
}

/** All outbound HTTP goes through these dispatchers. They check each address and follow no redirect. */
export interface Egress {
  /**
   * `brief` reuses only connections that were busy a moment ago. It suits a request that cannot be repeated,
   * which would be lost on a connection that the server is just closing as idle.
   */
  dispatcher(reach: Reach, keepAlive?: 'usual' | 'brief'): Dispatcher;
  /** Ends every connection, and the requests on them. */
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

export function createEgress({ devNetworks, resolve, dial = dialTcp, ca }: EgressOptions): Egress {
  const networks = parseNetworks(devNetworks);
  const startTls = buildConnector({ timeout: CONNECT_TIMEOUT_MS, ca });
  const lookUpInSystem = systemResolver();
  const resolvers = {
    internal: lookUpInSystem,
    public: queryDns,
    development: networks.length > 0 ? lookUpInSystem : queryDns,
  };

  /** The name is resolved once, so its answer cannot change between the judgement and the connection. */
  async function open(reach: Reach, { hostname, protocol, port }: buildConnector.Options): Promise<Socket> {
    const https = protocol === 'https:';
    const addresses = isIP(hostname) ? [hostname] : await (resolve ?? resolvers[reach])(hostname);
    const allowed: string[] = [];
    let refusal: Refusal = 'not_an_address';
    for (const address of addresses) {
      const verdict = judge({ address, https }, reach, networks);
      if (verdict === 'allowed') allowed.push(address);
      else refusal = verdict;
    }
    if (allowed.length === 0) throw new EgressError(refusal);
    return dial(allowed, Number(port) || (https ? 443 : 80));
  }

  function agentsFor(reach: Reach) {
    const connector: buildConnector.connector = (target, done) => {
      open(reach, target)
        .then((socket) => {
          if (target.protocol === 'https:') startTls({ ...target, httpSocket: socket }, done);
          else done(null, socket);
        })
        .catch((error) => done(error, null));
    };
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
    async close() {
      await Promise.all(Object.values(agents).flatMap(({ usual, brief }) => [usual.destroy(), brief.destroy()]));
    },
  };
}
