import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { sampleShops } from '../../demo/shop/samples.ts';
import { startDemo } from '../../demo/start.ts';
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

  const demo = demoIn(cwd, output);
  return {
    ...demo,
    kill,
    async restart(changes = {}) {
      await kill('SIGKILL');
      return spawnDemo({ cwd, env, port: new URL(demo.url).port, ...changes });
    },
  };
}

/** The demo in this process, for a test that does not stop it. It keeps its data in the working directory. */
export async function openDemo(env = {}) {
  for (const name of Object.keys(process.env)) if (name.startsWith('TURNPIKE_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const [before, cwd] = [process.cwd(), temporaryFolder()];
  process.chdir(cwd);
  onTestFinished(() => process.chdir(before));
  const { welcome, close } = await startDemo(0);
  onTestFinished(close);
  return demoIn(cwd, welcome);
}

function demoIn(cwd, output) {
  const read = (name) => readFileSync(join(cwd, '.turnpike-demo', name), 'utf8').trim();
  const url = new URL(JSON.parse(read('demo.json')).token_url);
  const api = apiAt(url.origin, read('host-api-key'));
  const { request } = api.withToken('');
  return {
    cwd,
    output,
    request,
    url: url.origin,
    host: api.host,
    signIn: async (user = {}) => api.withToken((await request('POST', url.pathname, user)).body.token),
    dashboard: async (shop = 'ember') => (await request('GET', `/api/dashboard?shop=${shop}`)).body,
    /** The shop refuses to ship an order twice, which would hide a repeated call. After this it would ship again. */
    forgetShipments() {
      const shops = JSON.parse(read('shops.json'));
      for (const order of shops.ember.orders) order.shipped = false;
      for (const product of shops.ember.products) product.units += 1_000;
      writeFileSync(join(cwd, '.turnpike-demo/shops.json'), JSON.stringify(shops));
    },
    /** What has changed since the first start. */
    ledger: (shop = 'ember') =>
      JSON.parse(read('shops.json'))
        [shop].ledger.slice(sampleShops()[shop].ledger.length)
        .map(({ text }) => text),
  };
}

/** The numbers of the orders that are waiting to ship, newest first. */
export const waitingIn = async (demo, shop = 'ember') =>
  (await demo.dashboard(shop)).orders.flatMap(({ order, status }) => (status === 'to_ship' ? order : []));
