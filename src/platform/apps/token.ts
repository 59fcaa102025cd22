import { randomUUID } from 'node:crypto';
import type { CryptoKey } from 'jose';
import { SignJWT } from 'jose/jwt/sign';
import type { AppEnv } from '../../protocol/apps.ts';
import type { Role } from '../../protocol/visitor.ts';
import { argumentsDigest } from '../../tools/schema/long-numbers.ts';
import type { JsonObject } from '../../util/json.ts';

/** No token that a signing key signs lives longer. */
export const TOKEN_LIFETIME_SECONDS = 300;

export interface SigningKey {
  kid: string;
  privateKey: CryptoKey;
}

/** The app that a token is for, and the visitor that it acts for. */
export interface AppIdentity {
  issuer: string;
  clientId: string;
  installationId: string;
  env: AppEnv;
  visitor: { tenantId: string; id: string; role: Role };
}

/** A token's period of validity and its unique id. */
export function lifetimeClaims(seconds: number = TOKEN_LIFETIME_SECONDS): JsonObject {
  const now = Math.floor(Date.now() / 1000);
  return { iat: now, nbf: now, exp: now + seconds, jti: randomUUID() };
}

/** The claims for one request to an app's MCP server. With `call`, they allow that call and no other. */
export function appClaims(identity: AppIdentity, call?: { name: string; input: JsonObject }): JsonObject {
  const { tenantId, id, role } = identity.visitor;
  return {
    iss: identity.issuer,
    aud: identity.clientId,
    shop: tenantId,
    dest: tenantId,
    sub: id,
    role,
    installation: identity.installationId,
    env: identity.env,
    purpose: 'mcp',
    ...lifetimeClaims(),
    ...(call && { tool: call.name, args_sha256: argumentsDigest(call.input) }),
  };
}

export function signClaims(claims: JsonObject, { kid, privateKey }: SigningKey): Promise<string> {
  return new SignJWT(claims).setProtectedHeader({ alg: 'ES256', typ: 'JWT', kid }).sign(privateKey);
}
