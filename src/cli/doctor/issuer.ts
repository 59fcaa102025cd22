import { createECDH } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type CryptoKey, calculateJwkThumbprint, importJWK } from 'jose';
import { storedSecret } from '../../infra/store/secrets.ts';
import { signClaims } from '../../platform/apps/token.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

export const KEYS_PATH = '/api/v1/oauth/jwks';

/** Stands in for Turnpike as the publisher of keys, while the doctor runs. */
export async function startIssuer(at: { bind: string; port: number; dataDir: string }) {
  const { publicJwk, privateKey } = await keptKey(at.dataDir).catch((error: Error) => {
    const message = `The doctor's key cannot be kept in ${at.dataDir}: ${error.message}. Set TURNPIKE_DATA_DIR.`;
    throw new TurnpikeError('invalid_setting', message);
  });
  const kid = await calculateJwkThumbprint(publicJwk);
  const keys = JSON.stringify({ keys: [{ ...publicJwk, kid, alg: 'ES256', use: 'sig' }] });
  const server = createServer((request, response) => {
    if (request.url?.endsWith(KEYS_PATH)) response.writeHead(200, { 'content-type': 'application/json' }).end(keys);
    else response.writeHead(404).end();
  });
  await once(server.listen(at.port, at.bind), 'listening').catch((error: Error) => {
    throw new TurnpikeError('invalid_setting', `The doctor cannot serve its keys: ${error.message}. Set --port.`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    sign: (claims: JsonObject) => signClaims(claims, { kid, privateKey }),
    close: () => server.close().closeAllConnections(),
  };
}

/** The same on every run, since servers cache keys and are slow to look for a new one. It is not the platform's. */
async function keptKey(dataDir: string) {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const scalar = Buffer.from(storedSecret(dataDir, 'doctor-key'), 'hex');
  const curve = createECDH('prime256v1');
  curve.setPrivateKey(scalar);
  // One byte names the format, and the two coordinates follow.
  const point = curve.getPublicKey();
  const [x, y] = [point.toString('base64url', 1, 33), point.toString('base64url', 33)];
  const publicJwk = { kty: 'EC', crv: 'P-256', x, y };
  const privateKey = (await importJWK({ ...publicJwk, d: scalar.toString('base64url') }, 'ES256')) as CryptoKey;
  return { publicJwk, privateKey };
}
