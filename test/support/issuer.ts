import { once } from 'node:events';
import { createServer } from 'node:http';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { onTestFinished } from 'vitest';

export const CLIENT_ID = 'app_under_test';

/** Serves a request listener on loopback until the test ends, and returns its origin. */
export async function serve(listener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** An issuer that shares no code with Turnpike's, and signs whatever it is told to. Set `status` to break its keys. */
export async function startIssuer() {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [{ ...(await exportJWK(publicKey)), kid: 'first' }];
  const issuer = {
    status: 200,
    fetches: 0,
    url: await serve((request, response) => {
      issuer.fetches++;
      response.writeHead(request.url === '/api/v1/oauth/jwks' ? issuer.status : 404).end(JSON.stringify({ keys }));
    }),
    claims(changes = {}) {
      const iat = Math.floor(Date.now() / 1000);
      return {
        iss: issuer.url,
        aud: CLIENT_ID,
        purpose: 'mcp',
        iat,
        nbf: iat,
        exp: iat + 300,
        jti: 'jti',
        shop: 'acme',
        dest: 'acme',
        sub: 'ada',
        role: 'owner',
        installation: 'ins_1',
        env: 'production',
        ...changes,
      };
    },
    sign: (changes = {}, header = {}, key = privateKey) =>
      new SignJWT(issuer.claims(changes)).setProtectedHeader({ alg: 'ES256', kid: 'first', ...header }).sign(key),
  };
  return issuer;
}
