import { setTimeout as sleep } from 'node:timers/promises';
import { open } from './client.js';
import { pick, setDiskFull, until } from './util.js';

export const LEASE_MS = 3000;

/** Resolves once `trap` has dealt with the next request that it `wants`. */
async function spring({ traps }, trap, wants = () => true) {
  let sprung;
  traps.push(function lie(request) {
    if (wants(request)) sprung = [trap(request)];
    else traps.push(lie) && request.proceed();
  });
  await (await until('a request to strike', () => sprung))[0];
}

async function restart(replica, signal) {
  await replica.stop(signal);
  await replica.start();
}

/** The write is run before the fault as often as not. The caller cannot tell which. */
const maybeRun = ({ write }, random) => random() < 0.5 && write();

/** Each resolves once it has struck and is over. */
const ON_BOTH = {
  'kill at a random moment': ({ replicas, random }) => restart(pick(random, replicas)),
  'kill during a write': ({ shop, load }) =>
    spring(
      shop,
      ({ write, chatId }) => write() && restart(load.chats.get(chatId).replica),
      ({ chatId }) => load.chats.has(chatId),
    ),
  'kill during a script': ({ shop, load }) =>
    spring(shop.reads, ({ chatId }) => restart(load.chats.get(chatId).replica)),
  'kill during an answer': ({ model, load }) =>
    spring(
      model,
      ({ text }) => restart(load.chats.get(`chat-${/order-(\d+\.\d+)/.exec(text)[1]}`).replica),
      ({ text }) => text.includes('order-'),
    ),
  deploy: ({ replicas, random }) => restart(pick(random, replicas), 'SIGTERM'),
  async 'process frozen past its leases'({ replicas, random }) {
    const replica = pick(random, replicas);
    process.kill(replica.pid(), 'SIGSTOP');
    // Visitors come back to their chats, which another replica then takes over.
    replica.up = false;
    for (const request of open) request.destroy();
    await sleep(LEASE_MS * 1.5);
    process.kill(replica.pid(), 'SIGCONT');
    replica.up = true;
  },
  /** It holds the log, and SQLite's files. */
  async 'disk full'({ replicas, random }) {
    const pid = pick(random, replicas).pid();
    setDiskFull(pid, true);
    await sleep(200 + random() * 1500);
    setDiskFull(pid, false);
  },
  async 'clients cut off'() {
    await until('a request to cut', () => open.size > 0);
    for (const request of open) request.destroy();
  },
  'MCP connection dropped': ({ shop, random }) =>
    spring(shop, (request) => {
      maybeRun(request, random);
      request.response.destroy();
    }),
  'MCP server hangs': ({ shop, random }) =>
    spring(shop, (request) => {
      maybeRun(request, random);
    }),
  'model fails': ({ model }) => spring(model, ({ response }) => response.writeHead(500).end()),
  'model breaks off': ({ model }) =>
    spring(model, async ({ begin, response }) => {
      begin();
      await sleep(20);
      response.destroy();
    }),
  'model hangs': ({ model }) => spring(model, () => {}),
  async 'duplicate decisions'({ load }) {
    let sent = false;
    load.duplicates.push(() => {
      sent = true;
    });
    await until('a decision to repeat', () => sent);
  },
};

export const FAULTS = {
  sqlite: ON_BOTH,
  postgres: {
    ...ON_BOTH,
    async 'database crash'({ postgres }) {
      await postgres.crash();
      await postgres.start();
    },
    'database connections dropped': ({ postgres }) => postgres.dropConnections(),
  },
};

/** These give no write a reason to end as unknown. */
export const isHarmless = (fault) => /^(model|deploy|duplicate|clients)/.test(fault);
