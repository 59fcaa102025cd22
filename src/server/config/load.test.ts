// biome-ignore-all lint/suspicious/noTemplateCurlyInString: settings files refer to variables in this way
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { writeTree } from '../../../test/support/tree.ts';
import { readSettingsFile, resolveLocation, resolveSettings, unknownVariables } from './load.ts';

const fileOf = (content) => join(writeTree({ 'turnpike.yaml': content }), 'turnpike.yaml');

function load(variables, yaml) {
  const env = { TURNPIKE_MODELS: 'compatible/small', ...variables };
  return resolveSettings({}, env, readSettingsFile(env, fileOf(yaml)));
}

const KUBERNETES = {
  TURNPIKE_PORT: 'tcp://10.0.0.11:80',
  TURNPIKE_SERVICE_HOST: '10.0.0.11',
  TURNPIKE_SERVICE_PORT_HTTP: '80',
  TURNPIKE_PORT_80_TCP_ADDR: '10.0.0.11',
  TURNPIKE_POSTGRES_PORT: 'tcp://10.0.0.12:5432',
};
const DIGITS = '1234567890'.repeat(4);
const budgets = (visitorTokens) => ({ limits: { budgets: { visitorTokens } } });

describe('settings as people write them', () => {
  it.each([
    [{ TURNPIKE_PORT: ' "9000 "\r', TURNPIKE_LOG_LEVEL: 'WARN' }, '', { port: 9000, logLevel: 'warn' }],
    [{ TURNPIKE_PUBLIC_URL: "'https://a.example/ai/'" }, '', { publicUrl: 'https://a.example/ai' }],
    [
      { TURNPIKE_CORS_ORIGINS: 'https://a.example/ ,\nhttps://B.example,' },
      '',
      { corsOrigins: ['https://a.example', 'https://b.example'] },
    ],
    ...['"https://a.example", "http://[::1]"', '["https://a.example", "http://[::1]"]'].map((list) => [
      { TURNPIKE_CORS_ORIGINS: list },
      '',
      { corsOrigins: ['https://a.example', 'http://[::1]'] },
    ]),
    [{ TURNPIKE_BIND: '::' }, '', { bind: '::' }],
    [KUBERNETES, 'port: 9000', { port: 9000 }],
    [{}, 'port: "9000"\nlogLevel: Debug', { port: 9000, logLevel: 'debug' }],
    [{}, 'dataDir: ~/data', { dataDir: `${homedir()}/data` }],
    [{}, 'corsOrigins: https://a.example', { corsOrigins: ['https://a.example'] }],
    [{}, Buffer.from('\ufeffhostName: Café\r\n', 'utf16le'), { hostName: 'Café' }],
    [{}, '\ufeffinstructions: |\r\n  One\r\n  Two\r\n', { instructions: expect.stringMatching(/^One\nTwo\n?$/) }],
    [{ N: '12', ON: 'False' }, 'chatTasks: ${ON}\nlimits:\n  steps: ${N}', { chatTasks: false, limits: { steps: 12 } }],
    [{ USD: '2.50' }, 'limits:\n  budgets:\n    tenantUsd: ${USD}', { limits: { budgets: { tenantUsd: 2.5 } } }],
    [{ TURNPIKE_SECRETS: DIGITS }, 'secret: ${TURNPIKE_SECRETS}', { secret: DIGITS }],
    [{ NAME: 'a: #b ${C}' }, 'port: ${PORT:-9000}\nhostName: ${NAME:-Shop}', { port: 9000, hostName: 'a: #b ${C}' }],
    [{}, 'limits: { budgets: { visitorTokens: null } }', budgets(null)],
    [{}, 'limits:\n  budgets:\n    visitorTokens:\n', budgets(50_000_000)],
    [
      {},
      'port: null\nlimits:\n  host: &h { tools: 7 }\n  apps: { <<: *h }',
      { port: 8787, limits: { apps: { tools: 7 } } },
    ],
  ])('%j %j works', (env, yaml, expected) => {
    expect(load(env, yaml)).toMatchObject(expected);
  });

  it.each([
    [{ TURNPIKE_DATABSE_URL: 'postgres://db' }, '', 'TURNPIKE_DATABSE_URL: this variable is not read. Did you mean'],
    [{ TURNPIKE_MODELS: '', TURNPIKE_MODEL: 'openai/gpt-5' }, '', 'Did you mean TURNPIKE_MODELS?'],
    [
      { TURNPIKE_PG: 'postgres://db' },
      '',
      'TURNPIKE_PG: this variable is not read. Did you mean TURNPIKE_DATABASE_URL?',
    ],
    [{ TURNPIKE_PUBLIC_URL: 'example.com' }, '', /^TURNPIKE_PUBLIC_URL: .*https:.*found "example.com"/],
    [{}, 'retention: { chatDays: 30d }', /^retention.chatDays: must be a whole number.*found "30d"/],
    [{ turnpike_prot: '80' }, '', 'Did you mean TURNPIKE_PORT?'],
    [{ '\ufeffTURNPIKE_PORT': '80' }, '', 'byte-order mark'],
    [{ TURNPIKE_PORT: '80 # web' }, '', /^TURNPIKE_PORT: must be a whole number.*found "80 # web"/],
    [{ TURNPIKE_BIND: '0.0.0.0:80' }, '', /^TURNPIKE_BIND: .* with no port.*found "0.0.0.0:80"/],
    [{ TURNPIKE_TRUSTED_PROXIES: '10.0.0.1,nginx' }, '', /CIDR.*found "nginx"/],
    [{ TURNPIKE_UNSAFE_DEV_APP_NETWORKS: '127.0.0.1' }, '', /CIDR.*found "127.0.0.1"/],
    [{}, 'cors_origins: []', 'There is no setting "cors_origins". Did you mean "corsOrigins"?'],
    [{}, 'limits: { host: { callTimeout: 5 } }', /^limits.host: .* Did you mean "callTimeoutMs"\?/],
    [{}, 'retention: { forever: 5 }', 'The settings here are chatDays, auditDays'],
    [{}, 'limits: { leaseMs: 30s }', 'limits.leaseMs: found "30s"; write a number'],
    [{ TURNPIKE_PORT: '80.5' }, '', /^TURNPIKE_PORT: must be a whole number/],
    [{ N: '1.000' }, 'limits:\n  steps: ${N}', 'limits.steps: found "1.000"'],
    [{}, 'chatTasks: no', 'chatTasks: found "no"; write true or false'],
    [{}, `secret: ${DIGITS}`, /^secret: found a number where text belongs; put it in quotes$/],
    [{ N: '1' }, 'limits: { steps: ${N} }', /line 1.*holds a variable in quotes/],
    [{}, 'corsOrigins:\n  - *', 'starts with *'],
    [{}, 'rules: [{ source: host, tool: *_order, action: ask }]', '*_order names no anchor'],
    [{ TURNPIKE_HOST_WEBHOOK_URL: 'https://ada:pw@a.example/' }, '', 'must not hold a user name or password'],
    [{}, 'servers: [{ name: a, url: "https://ada:pw@a.example", shared: true }]', 'Give them in "token"'],
    [{}, 'port: 1\nport: 2', /unique at line 2/],
    [{}, 'limits:\n\tsteps: 2', /Tabs.*line 2/],
    [{}, Buffer.from('hostName: Café\n', 'latin1'), 'Save it as UTF-8'],
  ])('%j %j names the cause', (env, yaml, message) => {
    expect(() => load(env, yaml)).toThrow(message);
  });

  it('names a folder that stands in place of the file', () => {
    expect(() => readSettingsFile({}, writeTree({}))).toThrow('it is a folder');
  });

  it("lists unknown variables, but not those of Kubernetes or of Turnpike's other parts", () => {
    const env = { ...KUBERNETES, TURNPIKE_ISSUER: 'https://a.example', TURNPIKE_HOST: 'a', TURNPIKE_BLANK: '' };
    expect(unknownVariables(env)).toEqual(['TURNPIKE_HOST']);
    expect(load(env, '').port).toBe(8787);
  });

  it("leaves the caller's objects as they were", () => {
    const limits = { steps: '12' };
    expect(resolveSettings({ models: ['openai/gpt-5'], limits }, {}).limits.steps).toBe(12);
    expect(limits).toEqual({ steps: '12' });
  });

  it("converts and explains a model's fields too", () => {
    const models = (fields) => load({ N: '8000' }, `models: [{ id: compatible/small, ${fields} }]`).models;
    expect(models("contextTokens: '${N}'")).toMatchObject([{ contextTokens: 8000 }]);
    expect(() => models('baseURL: x')).toThrow('Did you mean "baseUrl"?');
  });

  it('finds the server without a model', () => {
    expect(resolveLocation({}, KUBERNETES, { port: '9000', hostName: 'Shop' })).toMatchObject({ port: 9000 });
  });
});
