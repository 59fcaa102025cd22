import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createTurnpike } from '../../src/index.ts';
import { POSTGRES_URL, runSql } from '../support/database.ts';
import { startModel } from '../support/model.ts';
import { gate, startShop } from '../support/shop.ts';
import { COMMAND, spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

describe('turnpike serve', () => {
  it('refuses to start without a model', () => {
    const { status, stderr } = spawnSync(process.execPath, [COMMAND, 'serve'], { cwd: temporaryFolder(), env: {} });
    expect([status, stderr.toString()]).toEqual([
      1,
      expect.stringMatching(/^turnpike: TURNPIKE_MODELS: name at least one model.*\n$/),
    ]);
  });

  // With PostgreSQL, the operator gives the secrets.
  it.skipIf(POSTGRES_URL)('on SQLite generates its secrets once, for its owner alone, and logs neither', async () => {
    const env = { ...(await startModel(() => 'Hello.')).env, TURNPIKE_HOST_API_KEY: '' };
    const [first, unrelated] = await Promise.all([spawnTurnpike(env), spawnTurnpike(env)]);
    const read = ({ cwd }, name) => readFileSync(join(cwd, '.turnpike', name), 'utf8').trim();
    const secrets = [first, unrelated].flatMap((server) => [read(server, 'host-api-key'), read(server, 'secret')]);
    expect(new Set(secrets).size).toBe(4);
    for (const name of ['', ...readdirSync(join(first.cwd, '.turnpike'))]) {
      expect(statSync(join(first.cwd, '.turnpike', name)).mode & 0o077, name).toBe(0);
    }

    const { token } = (await first.withToken(secrets[0]).request('POST', '/sveda/embed/token')).body;
    await first.kill('SIGTERM');
    const second = await spawnTurnpike(env, first.cwd);
    expect((await second.withToken(token).say('Hi')).text).toBe('Hello.');
    expect((await unrelated.withToken(token).say('Hi')).status).toBe(401);
    expect(JSON.stringify([first.logs, second.logs])).not.toMatch(new RegExp(secrets.join('|')));
  });

  it('on SIGTERM stops being ready, refuses new turns, finishes the running one and exits with 0', async () => {
    const slow = gate();
    const model = await startModel(() => slow.opened);
    const server = await spawnTurnpike(model.env);
    const visitor = await server.visitor();
    expect((await visitor.request('GET', '/sveda/ready')).body).toMatchObject({
      ok: true,
      version: expect.any(String),
    });
    const running = await visitor.open({ prompt: 'Hi' });

    const exited = server.kill('SIGTERM');
    await expect.poll(async () => (await visitor.request('GET', '/sveda/ready')).status).toBe(503);
    expect((await visitor.request('GET', '/sveda/health')).status).toBe(200);
    expect(await visitor.say('Hi', { chatId: 'second' })).toMatchObject({
      status: 503,
      body: { code: 'shutting_down' },
    });
    expect((await visitor.say('Again')).status).toBe(503);
    slow.open('Finished.');
    expect((await running.finished()).text).toBe('Finished.');
    expect(await exited).toEqual([0, null]);
  });

  it('interrupts a turn that outlasts the grace period, and keeps what it said', async () => {
    async function* stalls() {
      yield 'So far';
      await gate().opened;
    }
    const { turnpike, visitor } = await startShop({ respond: () => ({ text: stalls() }) });
    const running = await visitor.open({ prompt: 'Hi' });
    await running.until('text.delta');
    await turnpike.restart();
    expect((await running.finished()).error.code).toBe('shutting_down');
    expect((await visitor.history()).messages[1]).toMatchObject({ content: 'So far', status: 'interrupted' });
  });

  it('does not open a database from a later version', async () => {
    const { turnpike } = await startShop();
    await turnpike.close();
    await runSql(turnpike.dataDir, 'insert into schema_version select max(version) + 1 from schema_version');
    await expect(turnpike.restart()).rejects.toThrow('Run a newer Turnpike');
  });
});

describe('settings', () => {
  const env = { TURNPIKE_MODELS: 'compatible/small', TURNPIKE_COMPATIBLE_BASE_URL: 'http://127.0.0.1:1/v1' };
  function yamlFile(text) {
    const file = join(temporaryFolder(), 'turnpike.yaml');
    writeFileSync(file, text);
    return file;
  }

  it.each([
    [{ TURNPIKE_PORT: 'eighty' }, '', 'TURNPIKE_PORT'],
    [{ TURNPIKE_SECRET: 'short' }, '', 'TURNPIKE_SECRET: must have at least 32'],
    [{ TURNPIKE_HOST_API_KEY: 'short' }, '', 'TURNPIKE_HOST_API_KEY'],
    [{ TURNPIKE_MODELS: 'claude' }, '', 'TURNPIKE_MODELS'],
    [{ TURNPIKE_MODELS: 'anthropic/claude' }, '', 'ANTHROPIC_API_KEY'],
    [{ TURNPIKE_CORS_ORIGINS: 'app.example.com' }, '', 'TURNPIKE_CORS_ORIGINS'],
    [{ TURNPIKE_PUBLIC_URL: 'example.com' }, '', 'TURNPIKE_PUBLIC_URL'],
    [{ TURNPIKE_UNSAFE_DEV_APP_NETWORKS: 'localhost' }, '', 'TURNPIKE_UNSAFE_DEV_APP_NETWORKS'],
    [{ TURNPIKE_DATABASE_URL: 'mysql://127.0.0.1/db' }, '', 'TURNPIKE_DATABASE_URL'],
    [{ TURNPIKE_DATABASE_URL: 'postgres://127.0.0.1/db' }, '', 'TURNPIKE_SECRET: required with PostgreSQL'],
    [{ TURNPIKE_TRUSTED_PROXIES: 'nginx' }, '', 'TURNPIKE_TRUSTED_PROXIES: must be an address'],
    [{ TURNPIKE_TRUSTED_PROXIES: '0.0.0.0/0' }, '', 'TURNPIKE_TRUSTED_PROXIES: must not hold every'],
    [{ TURNPIKE_DATA_DIR: join(COMMAND, 'data') }, '', 'TURNPIKE_DATA_DIR'],
    [{}, 'polices: {}', 'polices'],
    [{}, 'limits: { steps: 0 }', 'limits.steps'],
    [{}, 'limits: [', /turnpike\.yaml: .*line 1/],
    [{}, 'servers: [{ name: a, url: "http://127.0.0.1" }]', /servers\[0\].*"tenants" or "shared/],
    [{}, 'servers: [{ name: a, url: "http://127.0.0.1", shared: true, token: "$' + '{A_TOKEN}" }]', 'A_TOKEN'],
    [{}, 'rules: [{ source: "server:stok", action: hide }]', 'rules[0].source'],
    [{}, 'policies: { reader: { mcp: { maxMode: read } } }', 'maxMode'],
  ])('%j %s stops the start and is named', async (wrong, yaml, named) => {
    const options = { env: { ...env, TURNPIKE_DATA_DIR: temporaryFolder(), ...wrong }, configFile: yamlFile(yaml) };
    await expect(createTurnpike(options)).rejects.toThrow(named);
  });

  it('are read as people write them, the environment winning over the file', async () => {
    const yaml = [
      '\ufeffwelcomeMessage: Hello from $' + '{SHOP_NAME}',
      'instructions:',
      'models:',
      '  - { id: compatible/small, label: Small }',
      '  - compatible/unused',
    ];
    const turnpike = await startTurnpike({
      env: { ...env, TURNPIKE_MODELS: ' "compatible/large, compatible/small," \r', SHOP_NAME: 'Acme' },
      configFile: yamlFile(yaml.join('\r\n')),
    });
    expect((await (await turnpike.visitor()).request('GET', '/sveda/embed/config')).body).toMatchObject({
      default_model: 'compatible/large',
      models: [{ label: 'large' }, { label: 'Small' }],
      welcome_message: 'Hello from Acme',
      capabilities: { restricted: false },
    });
  });
});
