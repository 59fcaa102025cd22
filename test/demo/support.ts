import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { apiAt } from '../support/api.ts';
import { COMMAND, temporaryFolder } from '../support/turnpike.ts';

/** The built `turnpike demo` as a child process. If it does not start, this rejects with what it said. */
export async function spawnDemo({ cwd = temporaryFolder(), port = '0', env = {} } = {}) {
  const child = spawn(process.execPath, [COMMAND, 'demo', '--port', port], { cwd, env });
  const closed = once(child, 'close');
  const kill = (signal) => child.kill(signal) && closed;
  onTestFinished(async () => void (await kill('SIGKILL')));
  let output = '';
  await new Promise<void>((started, failed) => {
    closed.then(([code]) => failed(new Error(`Exit ${code}: ${output}`)));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => {
        output += text;
        if (output.includes('Ctrl+C')) started();
      });
    }
  });

  const read = (name) => readFileSync(join(cwd, '.turnpike-demo', name), 'utf8').trim();
  const url = new URL(JSON.parse(read('demo.json')).token_url);
  const api = apiAt(url.origin, read('host-api-key'));
  const { request } = api.withToken('');
  return {
    ...{ cwd, output, kill, request, url: url.origin, host: api.host },
    signIn: async (user = {}) => api.withToken((await request('POST', url.pathname, user)).body.token),
    ledger: (shop = 'ember') => JSON.parse(read('shops.json'))[shop].ledger.map(({ text }) => text),
    async restart(changes = {}) {
      await kill('SIGKILL');
      return spawnDemo({ cwd, env, port: url.port, ...changes });
    },
  };
}
