import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Env, readVariable } from '../../infra/env.ts';
import type { ClientOptions, Token } from '../../sdk/client/index.ts';
import { readSettingsFile, resolveLocation } from '../../server/config/load.ts';
import { boundOrigin } from '../../util/address.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject, parseJson } from '../../util/json.ts';
import { bearerTokenSchema, httpUrlSchema, parseOrRefuse } from '../../util/validation.ts';

const DEMO_FILE = '.turnpike-demo/demo.json';
const MINT_TIMEOUT_MS = 10_000;
const THIS_MACHINE = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

export interface Destination {
  url?: string;
  token?: string;
  tenant?: string;
  role?: string;
  visitor?: string;
  policy?: string;
  mcpUrl?: string;
  mcpToken?: string;
  apiToken?: string;
}

const refuse = (message: string) => new TurnpikeError('invalid_setting', message);

/** Finds the server and a token for it: the token given, else a running demo's, else one minted with the host key. */
export async function connect(destination: Destination, env: Env): Promise<ClientOptions> {
  const { url, token, tenant, role, visitor, policy, mcpUrl, mcpToken, apiToken } = destination;
  const serverOnlyOption = visitor ?? policy ?? mcpUrl ?? apiToken;
  if (token) {
    if (tenant ?? role ?? serverOnlyOption)
      throw refuse('A token already says who the visitor is. Give it no other identity.');
    const origin = url ? originOf(url) : localServer(env).origin;
    return { origin, token: parseOrRefuse(bearerTokenSchema, token, 'invalid_setting', () => '--token') };
  }
  const demo = url === undefined && serverOnlyOption === undefined && (await findDemo({ shop: tenant, role }));
  if (demo) return demo;

  const { origin, key } = serverAndKey(url, env);
  if (!key) {
    throw refuse(
      url
        ? `There is no key for ${origin}. Set TURNPIKE_HOST_API_KEY, or give an embed token as TURNPIKE_TOKEN.`
        : 'No demo is running from this folder, and no server keeps its data here. Start one with "turnpike demo" ' +
            'or "turnpike serve", or give a URL and set TURNPIKE_TOKEN or TURNPIKE_HOST_API_KEY.',
    );
  }
  const request = {
    tenant_id: tenant,
    visitor_id: visitor ?? 'terminal',
    role,
    policy,
    host_api_token: apiToken,
    ...(mcpUrl && { host_mcp_url: mcpUrl, host_mcp_token: mcpToken }),
  };
  const headers = { authorization: `Bearer ${parseOrRefuse(bearerTokenSchema, key, 'invalid_setting', () => 'key')}` };
  const getToken = () => mint(`${origin}/sveda/embed/token`, request, headers);
  return { origin, token: await getToken(), getToken };
}

/** The server at `url`, or else the one that was started in this folder, and its host key if that is known. */
export function serverAndKey(url: string | undefined, env: Env): { origin: string; key?: string } {
  const local = localServer(env);
  const origin = url ? originOf(url) : local.origin;
  // A host key read from disk is sent only to this machine or to the server configured here.
  const isLocal = origin === local.origin || THIS_MACHINE.test(new URL(origin).hostname);
  return { origin, key: readVariable(env, 'TURNPIKE_HOST_API_KEY') ?? (isLocal ? local.hostKey() : undefined) };
}

/** The demo that is running from this folder, if any, and its host key. */
export async function runningDemo(): Promise<{ origin: string; key: string } | undefined> {
  const origin = (await findDemo({}))?.origin;
  return origin ? { origin, key: readFileSync(join(dirname(DEMO_FILE), 'host-api-key'), 'utf8') } : undefined;
}

/** Undefined if no demo is running. A killed demo leaves its file behind, so this tries to mint a token. */
async function findDemo(request: object): Promise<ClientOptions | undefined> {
  const file = existsSync(DEMO_FILE) && parseJson(readFileSync(DEMO_FILE, 'utf8'));
  const url = httpUrlSchema.safeParse(isObject(file) && file.token_url).data;
  if (!url) return undefined;
  const getToken = () => mint(url, request);
  try {
    const token = await getToken();
    return { origin: token.origin ?? new URL(url).origin, token, getToken };
  } catch (error) {
    if (error instanceof TurnpikeError && error.cause) return undefined;
    throw error;
  }
}

/** Mints a token. The error has a `cause` only if the server could not be reached. */
async function mint(url: string, request: object, headers = {}): Promise<Exclude<Token, string>> {
  const { origin } = new URL(url);
  const { status, text } = await fetch(url, {
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/json' },
    body: JSON.stringify(request),
    redirect: 'manual',
    signal: AbortSignal.timeout(MINT_TIMEOUT_MS),
  })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch((cause) => {
      const why = cause.cause?.code ?? cause.cause?.message ?? cause.message;
      throw new TurnpikeError('invalid_setting', `${origin} could not be reached (${why}). Is it running?`, { cause });
    });
  const reply = parseJson(text);
  if (isObject(reply) && typeof reply.token === 'string') return { ...reply, token: reply.token };
  const said = isObject(reply) && typeof reply.message === 'string' ? reply.message : "Is this Turnpike's URL?";
  throw refuse(`${origin} gave no token (HTTP ${status}). ${said}`);
}

function originOf(url: string): string {
  return parseOrRefuse(httpUrlSchema, url, 'invalid_setting', () => 'The URL').replace(/\/+$/, '');
}

/** Where a `turnpike serve` that was started in this folder listens, and its key. */
function localServer(env: Env): { origin: string; hostKey(): string | undefined } {
  // The key in the environment may be another server's.
  const settings = resolveLocation({}, { ...env, TURNPIKE_HOST_API_KEY: undefined }, readSettingsFile(env));
  const keyFile = join(settings.dataDir, 'host-api-key');
  return {
    origin: boundOrigin(settings.bind, settings.port),
    hostKey() {
      try {
        return settings.hostApiKey ?? (existsSync(keyFile) ? readFileSync(keyFile, 'utf8') : undefined);
      } catch (error) {
        throw refuse(`The host key cannot be read: ${(error as Error).message}`);
      }
    },
  };
}
