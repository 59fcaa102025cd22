import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, fetch } from 'undici';
import { describe, expect, it, onTestFinished } from 'vitest';
import { hasNginx, startNginx } from '../../chaos/lib/nginx.js';
import { apiAt } from '../support/api.ts';
import { POSTGRES_URL } from '../support/database.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel } from '../support/model.ts';
import { gate, obey, refundOrder } from '../support/shop.ts';
import { HOST_KEY, spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const REFUND = 'refund_order {"order":7}';

async function behindNginx({ respond = obey, run = refundOrder.run, settings = {}, edit = undefined } = {}) {
  const [model, server] = await Promise.all([
    startModel(respond),
    startMcpServer({ tools: [{ ...refundOrder, run }] }),
  ]);
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'turnpike.yaml'), JSON.stringify(settings));
  const start = (env = {}) => spawnTurnpike({ ...model.env, ...env }, folder);
  const replicas = await Promise.all([start(), start()]);
  const nginx = await startNginx(replicas, edit);
  onTestFinished(nginx.stop);
  const api = apiAt(nginx.url, HOST_KEY);
  return { model, server, replicas, start, nginx, api, visitor: await api.visitor({ server }) };
}

/** The statuses of wrong sign-ins to the console, each from an address and with what it claims to forward. */
async function signIns(url, attempts) {
  const statuses = [];
  for (const [localAddress, claimed] of attempts) {
    const { status } = await fetch(`${url}/console/session`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', 'x-forwarded-for': claimed },
      body: JSON.stringify({ host_key: 'wrong' }),
      dispatcher: new Agent({ localAddress, pipelining: 0 }),
    });
    statuses.push(status);
  }
  return statuses;
}

const ONE_SIGN_IN = { console: { signInsPerMinute: 1 } };

it('believes no X-Forwarded-For unless proxies are named', async () => {
  const { url } = await startTurnpike({ models: [(await startModel(obey)).setting], limits: ONE_SIGN_IN });
  const attempts = ['192.0.2.1', '192.0.2.2'].map((claimed) => ['127.0.0.1', claimed]);
  expect(await signIns(url, attempts)).toEqual([401, 429]);
});

describe.runIf(POSTGRES_URL && hasNginx())(
  'replicas behind the shipped nginx configuration',
  { timeout: 120_000 },
  () => {
    it('each delta arrives before the next is written, and a stream outlasts a slow tool', async () => {
      const read = gate();
      async function* halves() {
        yield 'First half. ';
        await read.opened;
        yield 'Second half.';
      }
      const { visitor } = await behindNginx({
        respond: (request) => (request.results.length > 0 ? { text: halves() } : obey(request)),
        run: () => sleep(5000, 'Refunded.'),
        settings: { limits: { keepAliveMs: 100 } },
        edit: (text) => text.replace(/proxy_read_timeout \w+/, 'proxy_read_timeout 4s'),
      });
      const [{ toolCallId }] = (await visitor.say(REFUND)).cards;
      const stream = await visitor.open({ toolDecisions: [{ toolCallId, decision: 'approve' }] });
      expect((await stream.until('text.delta')).delta).toBe('First half. ');
      read.open();
      expect(await stream.finished()).toMatchObject({ text: 'First half. Second half.', results: [{ status: 'ok' }] });
    });

    it('turns pass by a replica that is draining, and by one that has gone', async () => {
      const slow = gate();
      const { replicas, visitor } = await behindNginx({
        respond: ({ lastUserText }) => (lastUserText.startsWith('Slow') ? slow.opened : 'Hello.'),
        settings: { limits: { shutdownGraceMs: 100_000 } },
      });
      const direct = replicas[0].withToken(visitor.token);
      const running = await direct.open({ prompt: 'Slow', chatId: 'slow' });
      const exited = replicas[0].kill('SIGTERM');
      await expect.poll(async () => (await direct.request('GET', '/sveda/ready')).status).toBe(503);
      for (let turn = 0; turn < 4; turn++) expect((await visitor.say('Hi')).text).toBe('Hello.');

      slow.open('Finished.');
      expect((await running.finished()).text).toBe('Finished.');
      await exited;
      for (let turn = 0; turn < 4; turn++) expect((await visitor.say('Hi')).text).toBe('Hello.');
    });

    it('a request that a replica died with is not given to the other', async () => {
      const { replicas, server, nginx, visitor } = await behindNginx({
        run: () => gate().opened,
        settings: { rules: [{ source: 'host', action: 'run' }] },
      });
      await nginx.reload(undefined);
      const reply = fetch(`${nginx.url}/sveda/message`, {
        method: 'POST',
        headers: { authorization: `Bearer ${visitor.token}`, 'content-type': 'application/json' },
        body: JSON.stringify({ prompt: REFUND }),
      });
      await expect.poll(() => server.calls).toHaveLength(1);
      // After a reload, the first request goes to the first replica.
      await replicas[0].kill('SIGKILL');
      expect((await reply).status).toBe(502);
      expect(server.calls).toHaveLength(1);
    });

    it('limits count by the address that nginx saw, whatever a client claims', async () => {
      const { nginx } = await behindNginx({ settings: { trustedProxies: ['127.0.0.1'], limits: ONE_SIGN_IN } });
      const attempts = [
        ['127.0.0.2', '192.0.2.1'],
        ['127.0.0.2', '192.0.2.2'],
        ['127.0.0.3', '127.0.0.2'],
      ];
      expect(await signIns(nginx.url, attempts)).toEqual([401, 429, 401]);
    });

    it('a rolling restart under load fails no turn', async () => {
      async function* slowly() {
        for (const word of ['It ', 'is ', 'done.']) yield await sleep(100, word);
      }
      const { api, server, replicas, start, nginx } = await behindNginx({
        respond: (request) => (request.results.length > 0 ? { text: slowly() } : obey(request)),
      });
      let [restarting, orders] = [true, 0];
      const outcomes = [];
      const load = Array.from({ length: 16 }, async (_, index) => {
        const visitor = await api.visitor({ server, visitor_id: `visitor-${index}` });
        while (restarting) {
          const { cards, status } = await visitor.say(`refund_order {"order":${++orders}}`);
          outcomes.push(cards[0] ? (await visitor.decide(cards[0])).text : status);
        }
      });
      async function moreTurns() {
        const before = outcomes.length;
        await expect.poll(() => outcomes.length, { timeout: 30_000 }).toBeGreaterThan(before + 32);
      }
      try {
        for (const replica of replicas) {
          await moreTurns();
          await nginx.reload(replica);
          expect(await replica.kill('SIGTERM')).toEqual([0, null]);
          await start({ TURNPIKE_PORT: replica.port });
          await nginx.reload(undefined);
        }
        await moreTurns();
      } finally {
        restarting = false;
        await Promise.all(load);
      }
      expect(outcomes).toEqual(Array(orders).fill('It is done.'));
      expect(server.calls).toHaveLength(orders);
    });
  },
);
