import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { temporaryFolder } from '../../test/support/turnpike.ts';
import { GITEA } from './paths.ts';

const NOBODY = 65_534;

const settings = (home, port) => `WORK_PATH = ${home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = error
`;

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A new Gitea on loopback. `addUser` gives that user's API token, and a way to call the API with it. */
export async function startGitea() {
  const home = temporaryFolder();
  const port = await freePort();
  const config = join(home, 'app.ini');
  writeFileSync(config, settings(home, port));
  // Gitea refuses to run as root, and another account may not be able to reach this checkout.
  const program = join(home, 'gitea');
  copyFileSync(`${GITEA}/bin/gitea`, program);
  const account = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (account.uid) for (const path of [home, config]) chownSync(path, NOBODY, NOBODY);
  const options = { ...account, cwd: home, env: { HOME: home, PATH: `${GITEA}/bin:/usr/bin:/bin` } };
  const command = (args) => [program, ['--config', config, ...args.split(' ')]];
  const run = async (args) => (await promisify(execFile)(...command(args), options)).stdout.trim();

  await run('migrate');
  const child = spawn(...command('web'), { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await closed;
  });
  const url = `http://127.0.0.1:${port}`;
  await vi.waitFor(async () => expect((await fetch(`${url}/api/v1/version`)).status).toBe(200), 60_000);

  async function addUser(name) {
    await run(
      `admin user create --username ${name} --email ${name}@example.com --random-password --must-change-password=false`,
    );
    const token = await run(`admin user generate-access-token --username ${name} --scopes all --raw`);
    async function request(method, path, body = undefined) {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
      if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
      return response.json();
    }
    return { token, request };
  }
  return { url, addUser };
}
