import { createHash, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { request } from 'undici';
import { startMcpServer } from './mcp.ts';
import { listen } from './oauth.ts';

const json = (response, status, body) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

/**
 * Someone else's service: a server on the official SDK, behind a sign-in that is as strict as the strictest providers.
 * A refresh voids the earlier access token, and a refresh token that is used twice revokes the whole grant.
 *
 * Tests change the returned object: `metadata` and `resource` add to the two documents, `expiresIn` is in seconds,
 * `hasGrace` forgives the second use, and `onToken(form, response)` runs before a token request is answered.
 * `revocationStatus` refuses revocations, and `document` names the well-known address of the metadata.
 * `as` in the address of the sign-in page names the account. `add_note` needs the scope "write", if `needsScope`.
 */
export async function startService({
  tools = [],
  sdk = 'v2',
  document = 'oauth-authorization-server',
  url: knownAs = undefined,
  ...settings
} = {}) {
  const grants = [];
  const codes = new Map();
  const grantOf = (token) => grants.find(({ access, revoked }) => access === token && !revoked);
  const accountOf = (token) => grantOf(token)?.account ?? service.keys[token];
  const mcp = await startMcpServer({
    sdk,
    tools: [
      {
        name: 'read_notes',
        annotations: { readOnlyHint: true },
        run: (_, { token }) => `Notes of ${accountOf(token)}`,
      },
      { name: 'add_note' },
      ...tools,
    ],
  });

  function issue(grant) {
    Object.assign(grant, { access: `access-${randomUUID()}`, refresh: [`refresh-${randomUUID()}`, ...grant.refresh] });
    const { access: access_token, refresh } = grant;
    return { token_type: 'Bearer', access_token, refresh_token: refresh[0], expires_in: service.expiresIn };
  }

  function tokensFor(form) {
    if (form.grant_type === 'authorization_code') {
      const asked = codes.get(form.code);
      codes.delete(form.code);
      const challenge = createHash('sha256').update(form.code_verifier).digest('base64url');
      if (asked?.code_challenge !== challenge || asked.redirect_uri !== form.redirect_uri) return undefined;
      grants.push({ account: asked.as ?? service.account, scope: asked.scope ?? '', refresh: [], revoked: false });
      return issue(grants.at(-1));
    }
    const grant = grants.find(({ refresh }) => refresh.includes(form.refresh_token));
    if (grant && grant.refresh[0] !== form.refresh_token && !service.hasGrace) grant.revoked = true;
    return grant && !grant.revoked ? issue(grant) : undefined;
  }

  async function passToServer(incoming, response, body) {
    const token = incoming.headers['x-api-key'] ?? incoming.headers.authorization?.replace('Bearer ', '');
    const refuse = (status, why) =>
      response.writeHead(status, { 'www-authenticate': `Bearer ${why}, resource_metadata="${origin}/resource"` }).end();
    if (!accountOf(token)) {
      if (token) service.refusals++;
      return refuse(401, 'error="invalid_token"');
    }
    if (service.needsScope && body.includes('"add_note"') && !grantOf(token).scope.includes('write')) {
      return refuse(403, 'error="insufficient_scope", scope="write"');
    }
    const headers = { ...incoming.headers, host: undefined, authorization: `Bearer ${token}` };
    const reply = await request(mcp.url, { method: incoming.method, headers, body: body || undefined });
    reply.body.on('error', () => {}).pipe(response.writeHead(reply.statusCode, reply.headers));
  }

  const routes = {
    '/resource': (response) =>
      json(response, 200, {
        resource: service.url,
        authorization_servers: [origin],
        scopes_supported: ['read'],
        ...service.resource,
      }),
    [`/.well-known/${document}`]: (response) =>
      json(response, 200, {
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        revocation_endpoint: `${origin}/revoke`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        ...service.metadata,
      }),
    '/register'(response, _, body) {
      service.registrations.push(JSON.parse(body));
      json(response, 201, { ...JSON.parse(body), client_id: randomUUID(), client_secret: `secret-${randomUUID()}` });
    },
    '/authorize'(response, query) {
      if (service.signInPage && !query.as) return service.signInPage(response, query);
      const code = `code-${randomUUID()}`;
      codes.set(code, query);
      service.authorizations.push(query);
      response.writeHead(302, {
        location: `${query.redirect_uri}?${new URLSearchParams({ code, state: query.state })}`,
      });
      response.end();
    },
    async '/token'(response, form) {
      service.tokenRequests.push(form);
      const tokens = service.isDown ? undefined : tokensFor(form);
      await service.onToken?.(form, response);
      if (response.headersSent) return;
      if (service.isDown) return json(response, 503, {});
      json(response, tokens ? 200 : 400, tokens ?? { error: 'invalid_grant' });
    },
    '/revoke'(response, { token }) {
      service.revocations.push(token);
      if (service.revocationStatus) return json(response, service.revocationStatus, {});
      for (const grant of grants) grant.revoked ||= grant.refresh.includes(token);
      response.end();
    },
  };

  const realOrigin = await listen(async (incoming, response) => {
    const { pathname, search } = new URL(incoming.url, origin);
    const body = await text(incoming).catch(() => '');
    if (pathname === '/mcp') return passToServer(incoming, response, body).catch(() => response.destroy());
    if (!routes[pathname]) return json(response, 404, {});
    const fields = Object.fromEntries(new URLSearchParams(body || search));
    await routes[pathname](response, { ...fields, authorization: incoming.headers.authorization }, body);
  });
  const origin = new URL(knownAs ?? realOrigin).origin;

  const service = {
    url: `${origin}/mcp`,
    origin,
    realOrigin,
    mcp,
    grants,
    account: 'someone',
    expiresIn: 3600,
    keys: {},
    refusals: 0,
    revocations: [],
    registrations: [],
    authorizations: [],
    tokenRequests: [],
    refreshes: () => service.tokenRequests.filter(({ grant_type }) => grant_type === 'refresh_token'),
    /** Ends every access token, as their time would. */
    expireTokens() {
      for (const grant of grants) grant.access = 'expired';
    },
    ...settings,
  };
  return service;
}

/** One request of a browser, which follows no redirect. */
export async function browse(url, headers = {}) {
  const reply = await request(url, { headers, reset: true });
  const page = await reply.body.text();
  const data = /data-reply="([^"]*)"/.exec(page)?.[1].replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
  return {
    status: reply.statusCode,
    headers: reply.headers,
    page,
    location: reply.headers.location,
    cookie: reply.headers['set-cookie']?.split(';')[0],
    ...(data && JSON.parse(data)),
  };
}

/** Does a browser's part of a sign-in, from Turnpike's own page, and returns what the callback page hands back. */
export async function signInAt(startUrl, account = undefined, locate = (url) => url) {
  const { location, cookie } = await browse(locate(startUrl), { referer: new URL('page', startUrl).href });
  const back = await browse(locate(account ? `${location}&as=${account}` : location));
  return (await browse(locate(back.location), { cookie })).reply;
}

/** Connects a visitor's account, and returns the first reply that is a refusal, or else the last. */
export async function connect(visitor, id, account = undefined, locate = undefined) {
  const begun = await visitor.request('POST', `/sveda/connectors/${id}/connection`);
  if (!begun.body.url) return begun;
  return visitor.request('POST', '/sveda/sign-ins', await signInAt(begun.body.url, account, locate));
}
