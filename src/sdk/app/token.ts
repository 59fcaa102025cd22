import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from 'jose';
import { z } from 'zod';
import { RequestRefused } from './refusal.ts';

const CLOCK_SKEW_SECONDS = 5;
/** A made-up `kid` can make us fetch the keys again, but no more often than this. */
const REFETCH_KEYS_MS = 5_000;

const id = z.string().min(1);
const claimsSchema = z.object({
  shop: id,
  dest: id,
  sub: id,
  role: z.enum(['owner', 'staff']),
  installation: id,
  env: z.enum(['production', 'development']),
  jti: id,
  tool: z.string().optional(),
  args_sha256: z.string().optional(),
});

export type Claims = z.output<typeof claimsSchema>;

/** Returns a function that checks a token's signature, lifetime, issuer, audience and purpose. */
export function tokenReader(issuer: string, clientId: string): (token: string) => Promise<Claims> {
  const base = issuer.replace(/\/$/, '');
  const findKey = keyFinder(new URL(`${base}/api/v1/oauth/jwks`));

  return async (token) => {
    const payload = await signedPayload(token, findKey);
    if (payload.iss !== base && payload.iss !== `${base}/`) {
      throw new RequestRefused('wrong_issuer', mismatch('iss', payload.iss, base));
    }
    if (payload.aud !== clientId) throw new RequestRefused('wrong_audience', mismatch('aud', payload.aud, clientId));
    if (payload.purpose !== 'mcp') {
      throw new RequestRefused('wrong_purpose', mismatch('purpose', payload.purpose, 'mcp'));
    }
    const { data, error } = claimsSchema.safeParse(payload);
    if (error) throw invalidClaim(String(error.issues[0]?.path[0]));
    if (data.dest !== data.shop) throw invalidClaim('dest');
    return data;
  };
}

export function mismatch(claim: string, found: unknown, expected: string): string {
  return `The token's "${claim}" is ${JSON.stringify(found) ?? 'missing'}, and this server expects "${expected}".`;
}

function invalidClaim(claim: string): RequestRefused {
  return new RequestRefused('invalid_token', `The token's "${claim}" is missing or not valid.`);
}

function keyFinder(url: URL): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(url, { cooldownDuration: REFETCH_KEYS_MS });
  return (header, token) =>
    keys(header, token).catch((cause) => {
      if (cause instanceof errors.JWKSNoMatchingKey || cause instanceof errors.JWKSMultipleMatchingKeys) {
        throw new RequestRefused('unknown_key', "The token was not signed with a key of this server's issuer.");
      }
      const message = "The issuer's keys could not be fetched, so the token could not be checked.";
      const failure = new Error(`GET ${url}: ${cause.cause?.code ?? cause.message}`, { cause });
      throw new RequestRefused('keys_unavailable', message, { cause: failure });
    });
}

async function signedPayload(token: string, findKey: JWTVerifyGetKey): Promise<JWTPayload> {
  try {
    const options = { algorithms: ['ES256'], clockTolerance: CLOCK_SKEW_SECONDS, requiredClaims: ['iat', 'exp'] };
    return (await jwtVerify(token, findKey, options)).payload;
  } catch (cause) {
    if (cause instanceof RequestRefused) throw cause;
    if (cause instanceof errors.JWTExpired) throw new RequestRefused('expired_token', 'The token has expired.');
    if (!(cause instanceof errors.JWTClaimValidationFailed)) {
      throw new RequestRefused('invalid_token', 'The token is not a JWT with a valid ES256 signature.', { cause });
    }
    if (cause.claim !== 'nbf') throw invalidClaim(cause.claim);
    throw new RequestRefused('invalid_token', "The token is not valid yet. Check this server's clock.");
  }
}
