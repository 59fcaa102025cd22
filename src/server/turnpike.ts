import type { IncomingMessage, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { DestinationStream } from 'pino';
import type { Network } from '../infra/egress/index.ts';
import type { Env } from '../infra/env.ts';
import { createLog } from '../infra/log-output.ts';
import type { MintReply, MintRequest } from '../platform/identity/mint-request.ts';
import { TurnpikeError } from '../util/errors.ts';
import { readSettingsFile, resolveSettings, unknownVariables } from './config/load.ts';
import type { Options } from './config/settings.ts';
import { createServer } from './http/server.ts';
import { createRuntime } from './runtime.ts';

/** How long clients get to read their last events once every turn has ended. */
const LAST_READ_MS = 1000;

export interface TurnpikeOptions extends Partial<Options> {
  /** Where `TURNPIKE_*` and the vendors' variables are read. The default is `process.env`. */
  env?: Env;
  /** A YAML file of further settings, or `true` for `turnpike.yaml` if there is one. */
  configFile?: string | true;
  /** Takes each log line, as JSON. The default is standard output. */
  logTo?: DestinationStream;
  /** Your own resolver, dialer or certificate authorities for outbound requests. */
  network?: Network;
}

export interface Turnpike {
  /** The key that the host's backend sends to mint tokens. */
  readonly hostApiKey: string;
  /** Serves on `bind` and `port`, and resolves to that address. */
  listen(): Promise<string>;
  /** Serves one request, for mounting in your own server. Mount it ahead of any body parser. */
  handler(request: IncomingMessage, response: ServerResponse): void;
  /** The same as `POST /sveda/embed/token`. */
  mint(request: MintRequest): Promise<MintReply>;
  /** Refuses new turns, lets running ones finish within `limits.shutdownGraceMs`, and closes everything. */
  close(): Promise<void>;
}

/**
 * Starts the runtime. A wrong setting rejects with a `TurnpikeError` that names it.
 *
 * @example
 * const turnpike = await createTurnpike({ models: ['anthropic/claude-sonnet-5-5'] });
 * await turnpike.listen();
 */
export async function createTurnpike({
  env = process.env,
  configFile,
  logTo,
  network,
  ...options
}: TurnpikeOptions = {}): Promise<Turnpike> {
  const fromFile = configFile ? readSettingsFile(env, configFile === true ? undefined : configFile) : {};
  const settings = resolveSettings(options, env, fromFile);
  const log = createLog(settings.logLevel, logTo);
  for (const variable of unknownVariables(env)) log.warn({ variable }, 'no setting has this variable');
  const runtime = await createRuntime(settings, { env, log, network });
  const server = await createServer(runtime);

  async function close(): Promise<void> {
    await runtime.drain();
    const forceClose = setTimeout(() => server.server.closeAllConnections(), LAST_READ_MS);
    await server.close();
    clearTimeout(forceClose);
    await runtime.close();
  }
  let closed: Promise<void> | undefined;

  return {
    hostApiKey: runtime.hostApiKey,
    async listen() {
      const { bind, port } = settings;
      await server.listen({ host: bind, port }).catch((error: Error) => {
        throw new TurnpikeError('invalid_setting', `TURNPIKE_BIND and TURNPIKE_PORT: ${error.message}`);
      });
      const url = runtime.listensOn((server.server.address() as AddressInfo).port);
      const database = settings.databaseUrl ? 'postgres' : 'sqlite';
      log.info({ url, database, dataDir: settings.dataDir, models: runtime.models.map(({ id }) => id) }, 'listening');
      return url;
    },
    handler: (request, response) => server.routing(request, response),
    async mint(request) {
      // A slip such as `user.shopID` would put every customer in the default tenant.
      if ('tenant_id' in request && request.tenant_id === undefined) {
        throw new TurnpikeError('invalid_request', 'tenant_id: found undefined. Give the id of the customer.');
      }
      return runtime.visitors.mint(request);
    },
    close: () => (closed ??= close()),
  };
}
