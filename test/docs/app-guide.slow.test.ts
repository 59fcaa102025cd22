import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { limitsSchema } from '../../src/infra/limits.ts';
import { POSTGRES_URL } from '../support/database.ts';
import { startModel } from '../support/model.ts';
import { obey } from '../support/shop.ts';
import { COMMAND, spawnTurnpike, temporaryFolder } from '../support/turnpike.ts';

const example = (name) => resolve(import.meta.dirname, '../../examples/app', name);
const guide = readFileSync(resolve(import.meta.dirname, '../../docs/apps.md'), 'utf8');

/** For two programs that must each know the other's port before they start. */
async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}

async function node(args, { cwd = temporaryFolder(), env = {}, input = '' } = {}) {
  const running = promisify(execFile)(process.execPath, args, { cwd, env });
  running.child.stdin.end(input);
  return (await running).stdout;
}

async function startExample(env) {
  const child = spawn(process.execPath, [example('server.mjs')], { env: { TURNPIKE_APP_ENV: 'development', ...env } });
  onTestFinished(() => void child.kill());
  return /http\S+/.exec(await once(child.stdout, 'data'))[0];
}

it('shows the example as it is, and every limit', () => {
  for (const name of ['server.mjs', 'install.mjs']) expect(guide).toContain(readFileSync(example(name), 'utf8'));
  for (const name of Object.keys(limitsSchema.parse({}).apps)) expect(guide).toContain(`| \`${name}\` |`);
});

it('reaches a tool call with the doctor, which finds nothing wrong', async () => {
  const port = await freePort();
  const url = await startExample({
    PORT: '0',
    TURNPIKE_ISSUER: `http://127.0.0.1:${port}`,
    TURNPIKE_CLIENT_ID: 'app_doctor',
  });
  const report = await node([
    COMMAND,
    'doctor',
    url,
    '--port',
    port,
    '--call',
    'add_note',
    '--args',
    '{"text":"Mugs"}',
  ]);
  expect(report).toContain('Saved note 1.\n\nErrors: 0.');
  expect(report).not.toMatch(/^ {2}warning +(?! |Listing took|The call took)/m);
});

// The guide reads the host key from the data directory, which only SQLite keeps there.
it.skipIf(POSTGRES_URL)('reaches a tool call from a chat, through its card', async () => {
  const model = await startModel(obey);
  const settings = { ...model.env, TURNPIKE_HOST_API_KEY: '', TURNPIKE_UNSAFE_DEV_APP_NETWORKS: '127.0.0.0/8' };
  const { url, cwd, port } = await spawnTurnpike(settings);
  const env = { TURNPIKE_PORT: port, PORT: await freePort() };
  const clientId = await node([example('install.mjs')], { cwd, env });
  await startExample({ ...env, TURNPIKE_ISSUER: url, TURNPIKE_CLIENT_ID: clientId });

  const input = 'notes__add_note {"text":"Mugs"}\ny\nnotes__list_notes {}\ny\n';
  const chat = await node([COMMAND, 'chat', '--shop', 'acme', '--role', 'owner'], { cwd, env, input });
  expect(chat).toMatch(/third-party app: Notes.*✓ Done: add_note.*✓ Done: list_notes/s);
  expect(model.requests.at(-1).results).toEqual([expect.stringContaining('{"notes":["Mugs"]}')]);
});
