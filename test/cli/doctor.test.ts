import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/server';
import { createRemoteJWKSet, decodeJwt, jwtVerify } from 'jose';
import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startIssuer } from '../../src/cli/doctor/issuer.ts';
import { createEgress } from '../../src/infra/egress/index.ts';
import { limitsSchema } from '../../src/infra/limits.ts';
import { checkApp } from '../../src/platform/apps/check/check.ts';
import { createAppHandler } from '../../src/sdk/app/index.ts';
import { createMcpClient } from '../../src/tools/mcp/index.ts';
import { serve } from '../support/issuer.ts';
import { startMcpServer, startRawServer } from '../support/mcp.ts';
import { COMMAND, temporaryFolder } from '../support/turnpike.ts';

const CLIENT_ID = 'app_doctor';
const stock = {
  name: 'stock',
  description: 'Reads the stock.',
  inputSchema: { type: 'object', properties: { sku: { type: 'string' } }, required: ['sku'] },
  annotations: { readOnlyHint: true },
};

/** Speed is left out, since a loaded machine makes any server slow. */
const problems = ({ checks }) =>
  checks
    .filter(({ level, code }) => level !== 'ok' && code !== 'speed')
    .map(({ level, code, tool }) => [level, code, tool].join(' ').trim());

async function startDoctor({ env = 'development' } = {}) {
  const { port, sign, close } = await startIssuer({ bind: '127.0.0.1', port: 0, dataDir: temporaryFolder() });
  const egress = createEgress({ devNetworks: ['127.0.0.0/8'] });
  const mcp = createMcpClient({ egress, log: pino({ level: 'silent' }), cacheBytes: 1e6 });
  onTestFinished(() => mcp.close().then(egress.close).then(close));
  const issuer = `http://127.0.0.1:${port}`;
  const visitor = { tenantId: 'acme', id: 'ada', role: 'owner' };
  const identity = { issuer, clientId: CLIENT_ID, installationId: 'ins_1', env, visitor };
  const subject = { mcp, slug: 'depot', identity, sign, tokenAdvice: [], limits: limitsSchema.parse({}).apps };
  const keys = createRemoteJWKSet(new URL(`${issuer}/api/v1/oauth/jwks`));

  /** A verifier on plain jose. */
  async function verify(token, { purpose = 'mcp', ...options } = {}) {
    const { payload } = await jwtVerify(token, keys, { issuer, audience: CLIENT_ID, ...options });
    if (purpose && payload.purpose !== purpose) throw new Error('wrong purpose');
  }
  const startApp = ({ tools = [stock], guard = (token, _message) => verify(token), refusal = 401 }) =>
    startRawServer(async ({ req, res, message, normal }) => {
      try {
        await guard(req.headers.authorization?.slice('Bearer '.length), message);
      } catch {
        return res.writeHead(refusal).end();
      }
      return normal();
    }, tools);
  return { verify, startApp, check: ({ url }, call?) => checkApp({ ...subject, url }, call) };
}

describe('tokens', () => {
  it('passes a careful server, and calls no tool', async () => {
    const doctor = await startDoctor();
    const app = await doctor.startApp({});
    const report = await doctor.check(app);
    expect([report.ok, problems(report), app.calls]).toEqual([true, [], []]);
    expect(report.checks.filter(({ area }) => area === 'tokens')).toHaveLength(8);
    expect(report.tools).toMatchObject([{ name: 'depot__stock', original_name: 'stock', read_only: true }]);
  });

  it.each([
    ['lets no token pass', (verify, token) => token && verify(token), ['missing_token']],
    ['ignores expiry', (verify, token) => verify(token, { clockTolerance: 1e6 }), ['expired_token']],
    ['ignores the audience', (verify, token) => verify(token, { audience: undefined }), ['wrong_audience']],
    ['ignores the issuer', (verify, token) => verify(token, { issuer: undefined }), ['wrong_issuer']],
    ['ignores the purpose', (verify, token) => verify(token, { purpose: '' }), ['wrong_purpose']],
    ['trusts unsigned tokens', (verify, token) => token.endsWith('.') || verify(token), ['unsigned_token']],
    [
      'verifies only the handshake',
      (verify, token, { method }) => method === 'initialize' && verify(token),
      ['session_without_token'],
    ],
    [
      'only decodes',
      (_verify, token) => decodeJwt(token),
      ['forged_token', 'unsigned_token', 'expired_token', 'wrong_audience', 'wrong_purpose', 'wrong_issuer'],
    ],
  ])('finds a server that %s', async (_name, guard, codes) => {
    const doctor = await startDoctor();
    const report = await doctor.check(
      await doctor.startApp({ guard: (...request) => guard(doctor.verify, ...request) }),
    );
    expect([report.ok, problems(report)]).toEqual([false, codes.map((code) => `error ${code}`)]);
  });

  it('warns of a refusal that is not a 401', async () => {
    const doctor = await startDoctor();
    const report = await doctor.check(await doctor.startApp({ refusal: 500 }));
    expect([report.ok, problems(report)]).toEqual([true, Array(7).fill(expect.stringMatching(/^warning/))]);
  });

  it('gives no credit to a server that refuses everything', async () => {
    const doctor = await startDoctor();
    const report = await doctor.check(await doctor.startApp({ guard: () => Promise.reject() }));
    expect(report.checks.map(({ level }) => level)).toEqual(['error', 'untested']);
  });

  it('notices a server that a bad token brings down', async () => {
    const doctor = await startDoctor();
    let down = false;
    const app = await startRawServer(({ req, normal }) => {
      down ||= !req.headers.authorization;
      return down ? req.socket.destroy() : normal();
    });
    expect(problems(await doctor.check(app))).toContain('error second_list');
  });
});

describe('tools', () => {
  const sized = (name, chars) => ({ ...stock, name, inputSchema: { type: 'object', description: 'x'.repeat(chars) } });

  it('reports what is dropped, cut, renamed or unsteady', async () => {
    const doctor = await startDoctor();
    let lists = 0;
    const tools = () => [
      sized('huge', 9000),
      { ...stock, name: 'wordy', description: 'x'.repeat(501) },
      { ...stock, name: 'get-stock' },
      { name: 'bare' },
      { ...stock, name: 'clock', description: `List ${lists++}` },
    ];
    expect(problems(await doctor.check(await doctor.startApp({ tools })))).toEqual([
      'warning name_rewritten get-stock',
      'error schema_too_large huge',
      'warning description_cut wordy',
      'warning no_description bare',
      'error definition_unsteady clock',
    ]);
  });

  it("reports what would not fit a tenant's budget even alone", async () => {
    const doctor = await startDoctor();
    const tools = Array.from({ length: 13 }, (_, index) => sized(`t${index + 10}`, 8000));
    const report = await doctor.check(await doctor.startApp({ tools }));
    expect([report.tools.length, problems(report)]).toEqual([12, ['error tenant_budget t22']]);
  });

  it('warns of a slow list', async () => {
    const doctor = await startDoctor();
    let lists = 0;
    const guard = async (token, { method }) => {
      if (method === 'tools/list' && lists++ === 0) await sleep(2010);
      await doctor.verify(token);
    };
    const { checks } = await doctor.check(await doctor.startApp({ guard }));
    expect(checks[0]).toMatchObject({ level: 'warning', code: 'speed' });
  });

  it('sends nothing where the egress door would not', async () => {
    const doctor = await startDoctor({ env: 'production' });
    const app = await doctor.startApp({});
    expect((await doctor.check(app)).checks).toMatchObject([{ message: expect.stringContaining('is loopback') }]);
    expect(app.requests).toEqual([]);
  });
});

describe('a call', () => {
  it('is made once, and shows what the model would be given', async () => {
    const doctor = await startDoctor();
    const content = [
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'text', text: 'x'.repeat(16_000) },
    ];
    const app = await doctor.startApp({ tools: [{ ...stock, run: () => ({ content }) }] });
    const report = await doctor.check(app, { name: 'depot__stock', input: { sku: 'mug' } });
    expect(problems(report)).toEqual(['warning image_omitted stock', 'warning result_cut stock']);
    expect(report.result).toMatch(/^\[Image left out.*The result was cut/s);
    expect(app.calls.map(({ token }) => decodeJwt(token).tool)).toEqual(['stock']);
  });

  it.each([
    ['nonesuch', { sku: 'mug' }, 'error not_called nonesuch', 0],
    ['stock', { sku: [] }, 'error not_called stock', 0],
    ['stock', { sku: 'mug' }, 'error call_failed stock', 1],
  ])('of %s with %o gives %s', async (name, input, problem, calls) => {
    const doctor = await startDoctor();
    const app = await doctor.startApp({ tools: [{ ...stock, run: () => Promise.reject(new Error('Closed')) }] });
    expect([problems(await doctor.check(app, { name, input })), app.calls.length]).toEqual([[problem], calls]);
  });
});

describe('the command', () => {
  const run = (args, cwd = temporaryFolder(), env = {}) =>
    new Promise((resolve) => {
      execFile(process.execPath, [COMMAND, 'doctor', '--port', '0', ...args], { cwd, env }, (error, out, err) =>
        resolve({ code: error?.code ?? 0, output: out + err }),
      );
    });

  it("reads the proxy's variables", async () => {
    const url = await serve((_request, response) => response.end());
    const { output } = await run([url], undefined, { HTTPS_PROXY: 'socks5://127.0.0.1' });
    expect(output).toContain('HTTPS_PROXY must be the URL of an HTTP proxy');
  });

  it('passes a server on turnpike/app, twice, though it caches the keys', async () => {
    let handler;
    function server() {
      const mcp = new McpServer({ name: 'depot', version: '1' });
      mcp.registerTool('ping', { description: 'Answers.' }, () => ({ content: [{ type: 'text', text: 'pong' }] }));
      return mcp;
    }
    let issuer;
    const url = await serve((request, response) => {
      issuer ??= decodeJwt(request.headers.authorization.slice('Bearer '.length)).iss;
      handler ??= createAppHandler({ issuer, clientId: CLIENT_ID, env: 'development', server, onError() {} });
      return handler(request, response);
    });
    const cwd = temporaryFolder();
    expect(await run([url], cwd)).toEqual({ code: 0, output: expect.stringContaining('Errors: 0.') });
    const { output } = await run([url, '--issuer', issuer, '--call', 'ping', '--json'], cwd);
    expect(JSON.parse(output)).toMatchObject({ ok: true, result: 'pong' });
  });

  it("prints a server's text harmlessly", async () => {
    const nasty = 'a\x1b[2J\u202e\nErrors: 0.';
    const { url } = await startMcpServer({ tools: [{ name: nasty, description: nasty, run: () => nasty }] });
    for (const format of [[], ['--json']]) {
      const { code, output } = await run([url, '--call', nasty, ...format]);
      expect(output).not.toMatch(/^Errors: 0|(?!\n)[\p{Cc}\p{Cf}]/mu);
      expect([code, output]).toEqual([1, expect.stringContaining('Accepts a request with no token')]);
    }
  });

  it.each([
    ['client id    app_doctor', (url) => [`${url}/401`]],
    ["endpoint's whole URL", (url) => [`${url}/404`]],
    ['/mcp. Use that URL', (url) => [`${url}/307`]],
    ['must be a JSON object', (url) => [url, '--call', 'ping', '--args', '{a:1}']],
    ['Set --port', (url) => [url, '--port', new URL(url).port]],
  ])('advises "%s"', async (advice, argsFor) => {
    const url = await serve(({ url }, response) =>
      response.writeHead(Number(url.slice(1)), { location: '/mcp' }).end(),
    );
    expect(await run(argsFor(url))).toEqual({ code: 1, output: expect.stringContaining(advice) });
  });
});
