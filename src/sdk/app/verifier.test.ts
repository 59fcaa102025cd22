import { createHash } from 'node:crypto';
import { generateKeyPair, UnsecuredJWT } from 'jose';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { CLIENT_ID, startIssuer } from '../../../test/support/issuer.ts';
import { createVerifier } from './index.ts';

const list = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
const call = (name, input) => ({ jsonrpc: '2.0', id: 2, method: 'tools/call', params: { name, arguments: input } });
const digest = (text) => createHash('sha256').update(text).digest('base64url');
const post = (token, body = list) => ({ method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;

async function start(options = {}) {
  const issuer = await startIssuer();
  const verify = createVerifier({ issuer: issuer.url, clientId: CLIENT_ID, ...options });
  const outcome = (request) =>
    verify(request).then(
      () => 'verified',
      (error) => `${error.status} ${error.code}`,
    );
  return { issuer, verify, outcome };
}

describe('the token', () => {
  it('gives the identity, and the keys are fetched once', async () => {
    const { issuer, verify } = await start();
    await verify(post(await issuer.sign()));
    const identity = await verify(post(await issuer.sign()));
    expect(identity).toEqual({ shop: 'acme', visitor: 'ada', role: 'owner', installation: 'ins_1', env: 'production' });
    expect(issuer.fetches).toBe(1);
  });

  it.each([
    [{ aud: 'app_other' }, 'wrong_audience'],
    [{ aud: [CLIENT_ID] }, 'wrong_audience'],
    [{ iss: 'https://other.example' }, 'wrong_issuer'],
    [{ purpose: 'session' }, 'wrong_purpose'],
    [{ purpose: undefined }, 'wrong_purpose'],
    [{ env: 'development' }, 'wrong_environment'],
    [{ dest: 'globex' }, 'invalid_token'],
    [{ shop: '', dest: '' }, 'invalid_token'],
    [{ role: 'admin' }, 'invalid_token'],
    ...['shop', 'sub', 'installation', 'env', 'exp', 'iat', 'jti'].map((name) => [
      { [name]: undefined },
      'invalid_token',
    ]),
  ])('is refused with %o', async (claims, code) => {
    const { issuer, outcome } = await start();
    expect(await outcome(post(await issuer.sign(claims)))).toBe(`401 ${code}`);
  });

  it('is given five seconds of skew', async () => {
    const { issuer, outcome } = await start();
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const tried = [{ exp: inSeconds(-4) }, { exp: inSeconds(-5) }, { nbf: inSeconds(5) }, { nbf: inSeconds(6) }];
    const outcomes = await Promise.all(tried.map(async (claims) => outcome(post(await issuer.sign(claims)))));
    expect(outcomes).toEqual(['verified', '401 expired_token', 'verified', '401 invalid_token']);
  });

  it("must be signed with ES256, by the issuer's key", async () => {
    const { issuer, outcome } = await start();
    const { privateKey } = await generateKeyPair('ES256');
    expect(await outcome({ method: 'POST', headers: {}, body: list })).toBe('401 missing_token');
    expect(await outcome(post(await issuer.sign({}, { kid: 'other' }, privateKey)))).toBe('401 unknown_key');
    for (const token of [
      'nonsense',
      new UnsecuredJWT(issuer.claims()).encode(),
      await issuer.sign({}, { alg: 'HS256' }, new Uint8Array(32)),
      await issuer.sign({}, {}, privateKey),
    ]) {
      expect(await outcome(post(token))).toBe('401 invalid_token');
    }
  });

  it('may have a slash after its issuer, and so may the option', async () => {
    const issuer = await startIssuer();
    for (const [option, iss] of [
      [`${issuer.url}/`, issuer.url],
      [issuer.url, `${issuer.url}/`],
    ]) {
      const verify = createVerifier({ issuer: option, clientId: CLIENT_ID });
      expect((await verify(post(await issuer.sign({ iss })))).shop).toBe('acme');
    }
  });

  it('is neither good nor bad while the keys cannot be fetched', async () => {
    const { issuer, outcome } = await start();
    issuer.status = 500;
    expect(await outcome(post(await issuer.sign()))).toBe('503 keys_unavailable');
    issuer.status = 200;
    expect(await outcome(post(await issuer.sign()))).toBe('verified');
  });

  it.each([
    ['development', 'development', 'verified'],
    ['development', 'production', '401 wrong_environment'],
    ['', 'development', '401 wrong_environment'],
    ['any', 'development', 'verified'],
    ['any', 'production', 'verified'],
  ])('on a server for %s, from %s: %s', async (env, claimed, expected) => {
    const { issuer, outcome } = await start({ env });
    expect(await outcome(post(await issuer.sign({ env: claimed })))).toBe(expected);
  });

  it('does not help a shop that the app no longer has', async () => {
    const { issuer, outcome } = await start({ isInstalled: async ({ shop }) => ({ acme: true })[shop] });
    expect(await outcome(post(await issuer.sign()))).toBe('verified');
    expect(await outcome(post(await issuer.sign({ shop: 'gone', dest: 'gone' })))).toBe('403 not_installed');
  });
});

describe('the call binding', () => {
  const bound = { tool: 'ship', args_sha256: digest('{"a":1,"b":"é"}') };
  const allowed = call('ship', { b: 'é', a: 1 });

  it.each([
    ['the call it names, in any key order', bound, allowed, 'verified'],
    ['that call in a batch', bound, [list, allowed], 'verified'],
    ['absent arguments as empty ones', { ...bound, args_sha256: digest('{}') }, call('ship', undefined), 'verified'],
    ['a listing token', {}, allowed, '401 wrong_call'],
    ['a listing token in a batch', {}, [list, allowed], '401 wrong_call'],
    ['a token with no digest', { tool: 'ship' }, call('ship', { a: Number.POSITIVE_INFINITY }), '401 wrong_call'],
    ['another tool', bound, call('refund', { a: 1, b: 'é' }), '401 wrong_call'],
    ['other arguments', bound, call('ship', { a: 2, b: 'é' }), '401 wrong_call'],
    ['arguments with no canonical form', bound, call('ship', { a: Number.POSITIVE_INFINITY }), '401 wrong_call'],
    ['the same call twice in a batch', bound, [allowed, allowed], '401 wrong_call'],
    ['a nested batch', {}, [[allowed]], '400 malformed_body'],
    ['a body left as text', {}, JSON.stringify(allowed), '400 malformed_body'],
    ['a body left as bytes', {}, Buffer.from(JSON.stringify(allowed)), '400 malformed_body'],
    ['a body that no parser read', {}, undefined, '400 malformed_body'],
  ])('judges %s', async (_name, claims, body, expected) => {
    const { issuer, outcome } = await start();
    expect(await outcome({ ...post(await issuer.sign(claims)), body })).toBe(expected);
  });
});

describe('a forgotten await', () => {
  it.each(['good', 'bad'])('throws and is logged, with a %s token, and no rejection goes unhandled', async (kind) => {
    const { issuer, verify } = await start();
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const identity = verify(post(kind === 'good' ? await issuer.sign() : 'nonsense'));
    expect(() => identity.shop).toThrow('"shop" was read before the token was verified');
    expect(() => ({ ...identity })).toThrow('await verify');
    await expect.poll(() => logged.mock.calls).toEqual([[expect.stringContaining('was not awaited')]]);
  });
});

it.each([
  [{ issuer: undefined }, '"issuer" is not set'],
  [{ issuer: 'localhost:8787' }, '"issuer" is "localhost:8787"'],
  [{ issuer: 'http://turnpike.example' }, 'https outside development'],
  [{ issuer: 'https://turnpike.example/api/v1/oauth/jwks' }, "without the keys' path"],
  [{ clientId: undefined }, '"clientId" is not set'],
  [{ env: 'prod' }, '"env" is "prod"'],
])('does not start with %o', (options, message) => {
  expect(() => createVerifier({ issuer: 'https://turnpike.example', clientId: CLIENT_ID, ...options })).toThrow(
    message,
  );
});
