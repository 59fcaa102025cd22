import { text } from 'node:stream/consumers';
import { UnsecuredJWT } from 'jose';
import { describe, expect, it } from 'vitest';
import { jsonDigest } from '../src/util/json.ts';
import { startPlatform } from '../test/support/apps.ts';
import { CLIENT_ID, serve, startIssuer } from '../test/support/issuer.ts';
import { startMcpClient } from '../test/support/mcp-client.ts';
import { GO_APP, inExamples, PYTHON } from './support/paths.ts';
import { startProgram } from './support/programs.ts';

const [HANDSHAKE, MODERN] = ['2025-11-25', '2026-07-28'];

const EXAMPLES = [
  { sdk: 'TypeScript v2', command: [process.execPath, inExamples('app/server.mjs')], revisions: [MODERN, HANDSHAKE] },
  { sdk: 'TypeScript v1', command: [process.execPath, inExamples('app-sdk-v1/server.mjs')], revisions: [HANDSHAKE] },
  { sdk: 'Python', command: [PYTHON, inExamples('app-python/server.py')], revisions: [MODERN, HANDSHAKE] },
  { sdk: 'Go', command: [GO_APP], revisions: [MODERN, HANDSHAKE] },
];

/** Characters that JSON libraries escape in different ways, and that must still hash alike. */
const NOTE = 'Mugs <b> & "cups" / é 𝄞 \u2028 \u007f \t\\';

const limits = { listTimeoutMs: 60_000 };

async function startExample(command, env) {
  return /http\S+/.exec(await startProgram(command, { PORT: '0', ...env }).readLine())[0];
}

/** Stands before a server and notes the revision of each call. Unless `discovery` is on, it hides `server/discover`. */
async function watch(target, { discovery }) {
  const revisions = new Set();
  const url = await serve(async (request, response) => {
    const { method, headers } = request;
    const body = (await text(request)) || undefined;
    if (!discovery && headers['mcp-method'] === 'server/discover') return response.writeHead(404).end();
    if (body?.includes('tools/call')) revisions.add(headers['mcp-protocol-version']);
    const reply = await fetch(target, { method, headers, body });
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  return { url, revisions };
}

describe.for(EXAMPLES)('the app on the $sdk SDK', ({ command, revisions }) => {
  it.for(revisions)('runs an approved call in %s, for one shop', async (revision) => {
    const { turnpike, visitor, addApp } = await startPlatform({ limits: { apps: limits } });
    const app = await addApp('Notes', { tenants: ['default', 'other'] });
    const url = await startExample(command, {
      TURNPIKE_ISSUER: turnpike.url,
      TURNPIKE_CLIENT_ID: app.client_id,
      TURNPIKE_APP_ENV: 'development',
    });
    const server = await watch(url, { discovery: revision === revisions[0] });
    await turnpike.host('PATCH', `/api/v1/apps/${app.client_id}`, { development: { mcp_url: server.url } });

    async function call(caller, tool, input, decision = 'approve') {
      const prompt = `notes__${tool} ${JSON.stringify(input).replace('\u2028', '\\u2028')}`;
      const { cards } = await caller.say(prompt);
      expect(cards).toMatchObject([{ source: { kind: 'app', name: 'Notes' }, input }]);
      return (await caller.decide(cards[0], decision)).results[0].output;
    }
    expect(await call(visitor, 'add_note', { text: 'Not this one' }, 'deny')).toMatchObject({ denied: true });
    expect(await call(visitor, 'add_note', { text: NOTE })).toBe('Saved note 1.');
    expect(await call(visitor, 'list_notes', {})).toEqual({ notes: [NOTE] });
    expect(await call(await turnpike.visitor({ tenant_id: 'other' }), 'list_notes', {})).toEqual({ notes: [] });
    expect([...server.revisions]).toEqual([revision]);
    expect(await app.findings()).toEqual([]);
  });

  it('refuses every token but the one for this call', async () => {
    const [issuer, stranger] = await Promise.all([startIssuer(), startIssuer()]);
    const url = await startExample(command, { TURNPIKE_ISSUER: issuer.url, TURNPIKE_CLIENT_ID: CLIENT_ID });
    const { sourceFor } = startMcpClient();
    const listingToken = await issuer.sign();
    const callWith = (token, tool, input) => {
      const headers = (call) => ({ authorization: `Bearer ${call ? token : listingToken}` });
      return sourceFor({ url }, { headers, limits, scope: token }).call(tool, input);
    };
    const input = { text: NOTE };
    const bound = { tool: 'add_note', args_sha256: jsonDigest(input) };
    const signed = (changes) => issuer.sign({ ...bound, ...changes });
    const refused = {
      malformed: 'not-a-token',
      'signed by another key': await stranger.sign({ ...bound, iss: issuer.url }),
      unsigned: new UnsecuredJWT(issuer.claims(bound)).encode(),
      expired: await signed({ exp: issuer.claims().iat - 60 }),
      everlasting: await signed({ exp: undefined }),
      'from another issuer': await signed({ iss: stranger.url }),
      'for another app': await signed({ aud: 'app_other' }),
      'for a page': await signed({ purpose: 'session' }),
      'for development': await signed({ env: 'development' }),
      'for listing': listingToken,
      'for another tool': await signed({ tool: 'list_notes' }),
      'for other arguments': await signed({ args_sha256: jsonDigest({ text: 'Other' }) }),
    };
    for (const [what, token] of Object.entries(refused)) {
      const error = expect.stringMatching(/HTTP 401|issued for another call/);
      expect(await callWith(token, 'add_note', input), what).toMatchObject({ kind: 'failed', error });
    }
    expect((await fetch(url, { method: 'POST' })).status).toBe(401);
    expect(await callWith(await signed({}), 'add_note', input)).toMatchObject({ kind: 'ok', value: 'Saved note 1.' });
  });
});
