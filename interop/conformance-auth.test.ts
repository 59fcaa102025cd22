import { expect, it } from 'vitest';
import { startModel } from '../test/support/model.ts';
import { connect } from '../test/support/service.ts';
import { obey } from '../test/support/shop.ts';
import { startTurnpike } from '../test/support/turnpike.ts';
import { judge, listScenarios } from './support/conformance.ts';

const REVISION = '2026-07-28';
/** The suite expects its client's metadata document here. Nothing dials it: the browser's part goes to the real port. */
const PUBLIC_URL = 'https://conformance-test.local';
const MAX_SIGN_INS = 3;

const CONNECTS = [
  ...['metadata-default', 'metadata-var1', 'metadata-var2', 'metadata-var3', 'basic-cimd', 'pre-registration'],
  ...['token-endpoint-auth-basic', 'token-endpoint-auth-post', 'token-endpoint-auth-none'],
  ...['scope-from-www-authenticate', 'scope-from-scopes-supported', 'scope-omitted-when-undefined', 'scope-step-up'],
  ...['offline-access-scope', 'offline-access-not-supported'],
  ...['iss-supported', 'iss-not-advertised', 'authorization-server-migration'],
];

/** What the visitor is told in the end, for each scenario. */
const OUTCOMES = {
  ...Object.fromEntries(CONNECTS.map((scenario) => [scenario, /^ok$/])),
  'scope-retry-limit': /needs more access/,
  'iss-supported-missing': /was not the one that answered/,
  'iss-wrong-issuer': /was not the one that answered/,
  'iss-unexpected': /was not the one that answered/,
  'iss-normalized': /was not the one that answered/,
  'metadata-issuer-mismatch': /names another issuer/,
  'resource-mismatch': /another server than its own/,
};

/** A visitor connects the scenario's server and uses its first tool, and signs in again when asked to. */
async function visit({ url, client_id: clientId, client_secret: clientSecret }) {
  const model = await startModel(({ tools, ...request }) => {
    const name = tools.find((tool) => tool.startsWith('suite__'));
    return obey({ ...request, lastUserText: name ? `${name} {}` : '' });
  });
  const turnpike = await startTurnpike({
    models: [model.setting],
    publicUrl: PUBLIC_URL,
    unsafeDevAppNetworks: ['127.0.0.0/8', '::1/128'],
    connectors: [{ name: 'Suite', url, clientId, clientSecret }],
    rules: [{ source: 'connector:suite', action: 'run' }],
    limits: { host: { listTimeoutMs: 60_000 } },
  });
  const visitor = await turnpike.visitor();
  let outcome;
  for (let attempt = 0; attempt < MAX_SIGN_INS && outcome !== 'ok'; attempt++) {
    const { status, body } = await connect(visitor, 'suite', undefined, (to) => to.replace(PUBLIC_URL, turnpike.url));
    if (status !== 200) return body.message;
    const { notices, results } = await visitor.say('Go', { chatId: `chat-${attempt}` });
    outcome = notices[0]?.message ?? results[0].output.error ?? results[0].status;
  }
  await turnpike.close();
  return outcome;
}

it.for(Object.keys(OUTCOMES))('auth/%s', async (scenario) => {
  const verdict = await judge(`auth/${scenario}`, REVISION, async (context) => {
    expect(await visit(context)).toMatch(OUTCOMES[scenario]);
  });
  expect(verdict).toMatchObject({ code: 0, failed: [] });
  expect(verdict.passed).toBeGreaterThan(0);
});

it('leaves out no OAuth scenario that the revision requires', async () => {
  const required = (await listScenarios()).filter((line) => line.startsWith('auth/') && line.includes(REVISION));
  expect(required.map((line) => line.split(/[/ ]/)[1]).sort()).toEqual(Object.keys(OUTCOMES).sort());
});
