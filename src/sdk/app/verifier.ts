import { bearerIn } from '../../util/bearer.ts';
import { checkBinding } from './binding.ts';
import { mustAwait } from './must-await.ts';
import { RequestRefused } from './refusal.ts';
import { mismatch, tokenReader } from './token.ts';

/** Whom a verified request is for. Take these from here, never from a header or a tool's arguments. */
export interface Identity {
  /** The tenant: the host's customer who installed the app. */
  readonly shop: string;
  /** The visitor's id, which is unique only within the shop. */
  readonly visitor: string;
  readonly role: 'owner' | 'staff';
  readonly installation: string;
  readonly env: 'production' | 'development';
}

const IDENTITY_FIELDS: (keyof Identity)[] = ['shop', 'visitor', 'role', 'installation', 'env'];
/** Fields that code written for a plain JWT library would read from the result. */
const JWT_FIELDS = ['payload', 'sub', 'dest'];
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface VerifierOptions {
  /** Turnpike's public URL. Its keys are fetched from `<issuer>/api/v1/oauth/jwks`. Throws if unset. */
  issuer: string | undefined;
  /** The app's client id. Throws if unset. */
  clientId: string | undefined;
  /** Which installations this server serves. Default: `production`. Any other text throws. */
  env?: Identity['env'] | 'any' | (string & {});
  /** Asked on every request whose token is good. Anything but `true` refuses it with 403. */
  isInstalled?(identity: Identity): boolean | Promise<boolean>;
}

/** A request of Node, Express, Fastify or the Fetch API. */
export interface RequestLike {
  method?: string;
  headers: Headers | { authorization?: string };
  body?: unknown;
}

/** `body` is the parsed JSON of a POST, by default `request.body`. Rejects with `RequestRefused`. */
export type Verify = (request: RequestLike, body?: unknown) => Promise<Identity>;

/** For a server with its own MCP transport. Make one and keep it, since it caches the issuer's keys. */
export function createVerifier(options: VerifierOptions): Verify {
  const { issuer, clientId, env } = readOptions(options);
  const { isInstalled } = options;
  const readToken = tokenReader(issuer, clientId);

  async function identify({ method, headers }: RequestLike, body: unknown): Promise<Identity> {
    const authorization = isFetchHeaders(headers) ? headers.get('authorization') : headers.authorization;
    const token = bearerIn(authorization);
    if (!token) throw new RequestRefused('missing_token', 'Send a token as "Authorization: Bearer <token>".');

    const claims = await readToken(token);
    if (env !== 'any' && claims.env !== env) {
      const advice = `To serve such installations, set the "env" option to "${claims.env}".`;
      throw new RequestRefused('wrong_environment', `${mismatch('env', claims.env, env)} ${advice}`);
    }
    if (method !== 'GET' && method !== 'DELETE') checkBinding(claims, body);

    const { shop, sub: visitor, role, installation } = claims;
    const identity: Identity = Object.freeze({ shop, visitor, role, installation, env: claims.env });
    if (isInstalled && (await isInstalled(identity)) !== true) {
      throw new RequestRefused('not_installed', 'This app is not installed for this shop.');
    }
    return identity;
  }

  return (request, body = request.body) => mustAwait(identify(request, body), [...IDENTITY_FIELDS, ...JWT_FIELDS]);
}

function isFetchHeaders(headers: RequestLike['headers']): headers is Headers {
  return 'get' in headers && typeof headers.get === 'function';
}

/** Validates the options. They usually come from environment variables, and an unset one must fail at startup. */
function readOptions({ issuer, clientId, env: givenEnv }: VerifierOptions) {
  const env = givenEnv || 'production';
  const wrong = (name: string, value: unknown, rule: string) =>
    new TypeError(`turnpike/app: "${name}" is ${JSON.stringify(value) ?? 'not set'}. It must be ${rule}.`);

  const url = typeof issuer === 'string' && URL.canParse(issuer) ? new URL(issuer) : undefined;
  if (!issuer || !url || !/^https?:$/.test(url.protocol)) throw wrong('issuer', issuer, "Turnpike's public URL");
  if (/\/jwks\/?$/.test(url.pathname)) throw wrong('issuer', issuer, "Turnpike's public URL, without the keys' path");
  if (typeof clientId !== 'string' || !clientId.trim()) throw wrong('clientId', clientId, "the app's client id");
  if (env !== 'production' && env !== 'development' && env !== 'any') {
    throw wrong('env', env, '"production", "development" or "any"');
  }
  if (url.protocol === 'http:' && env !== 'development' && !LOOPBACK.test(url.hostname)) {
    throw wrong('issuer', issuer, 'https outside development, since keys fetched over http can be swapped on the way');
  }
  return { issuer: issuer.trim(), clientId: clientId.trim(), env };
}
