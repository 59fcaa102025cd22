// The least that an OAuth server needs for a connector. A real service has one already.
import { createHash, randomUUID } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { JsonFile } from '../json-file.ts';
import { ACCOUNTS, type Account } from './accounts.ts';

export const SUPPLIER_PATH = '/supplier';
export const CLIENT_ID = 'demo-shop';

/** Short, so that a scheduled task soon has to refresh. */
const TOKEN_SECONDS = 120;

export interface Grant {
  account: Account;
  accessToken: string;
  refreshToken: string;
  expiresAt: number;
}

const STYLE = `body{font:16px/1.5 system-ui;max-width:22rem;margin:12vh auto;padding:0 1rem;color-scheme:light dark}
a{display:block;margin:.6rem 0;padding:.7rem 1rem;border-radius:.5rem;background:#0f766e;color:#fff;text-decoration:none}
a:last-child{background:none;color:inherit;text-align:center;text-decoration:underline}`;

export function serveSignIn(site: FastifyInstance, origin: string, grants: JsonFile<Grant[]>): void {
  const issuer = origin + SUPPLIER_PATH;
  const codes = new Map<string, { account: Account; challenge: string }>();
  const requestSchema = z.object({
    client_id: z.literal(CLIENT_ID),
    redirect_uri: z.literal(`${origin}/connectors/callback/trade_supply`),
    state: z.string(),
    code_challenge: z.string(),
    account: z.enum(Object.keys(ACCOUNTS) as Account[]).optional(),
  });
  site.addContentTypeParser('application/x-www-form-urlencoded', { parseAs: 'string' }, (_request, body, done) =>
    done(null, Object.fromEntries(new URLSearchParams(String(body)))),
  );

  site.get(`/.well-known/oauth-authorization-server${SUPPLIER_PATH}`, () => ({
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    revocation_endpoint: `${issuer}/revoke`,
    response_types_supported: ['code'],
    code_challenge_methods_supported: ['S256'],
  }));

  site.get(`${SUPPLIER_PATH}/authorize`, (request, reply) => {
    const { data } = requestSchema.safeParse(request.query);
    if (!data) return reply.status(400).send('This is no sign-in that the shop began.');
    const { account, ...asked } = data;
    const backWith = (fields: object) =>
      `${asked.redirect_uri}?${new URLSearchParams({ state: asked.state, ...fields })}`;
    if (account) {
      const code = randomUUID();
      codes.set(code, { account, challenge: asked.code_challenge });
      return reply.redirect(backWith({ code }));
    }
    const choices = Object.entries(ACCOUNTS).map(
      ([account, { name }]) => `<a href="?${new URLSearchParams({ ...asked, account })}">Continue as ${name}</a>`,
    );
    return reply.type('text/html; charset=utf-8').send(`<!doctype html>
<html lang="en"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<title>Sign in to Trade Supply</title><link rel="icon" href="data:,"><style>${STYLE}</style>
<main><h1>Trade Supply</h1>
<p>Your shop’s assistant asks to see your deliveries. A real service would want your password. Here you choose.</p>
${choices.join('')}<a href="${backWith({ error: 'access_denied' })}">Cancel</a></main>`);
  });

  /** Spends a code or a refresh token, and says whose it was. */
  function redeem(all: Grant[], { code = '', code_verifier = '', refresh_token }: Record<string, string>) {
    const index = all.findIndex(({ refreshToken }) => refreshToken === refresh_token);
    if (index >= 0) return all.splice(index, 1)[0]?.account;
    const issued = codes.get(code);
    codes.delete(code);
    return issued?.challenge === createHash('sha256').update(code_verifier).digest('base64url')
      ? issued.account
      : undefined;
  }

  site.post<{ Body: Record<string, string> }>(`${SUPPLIER_PATH}/token`, ({ body }, reply) => {
    const tokens = {
      accessToken: randomUUID(),
      refreshToken: randomUUID(),
      expiresAt: Date.now() + TOKEN_SECONDS * 1000,
    };
    const isIssued = grants.update((all) => {
      const account = redeem(all, body);
      return account && all.push({ account, ...tokens });
    });
    if (!isIssued) return reply.status(400).send({ error: 'invalid_grant' });
    return {
      token_type: 'Bearer',
      access_token: tokens.accessToken,
      refresh_token: tokens.refreshToken,
      expires_in: TOKEN_SECONDS,
    };
  });

  site.post<{ Body: { token: string } }>(`${SUPPLIER_PATH}/revoke`, ({ body }) => {
    grants.update((all) => {
      const index = all.findIndex(({ refreshToken }) => refreshToken === body.token);
      if (index >= 0) all.splice(index, 1);
    });
    return {};
  });
}
