import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** Numbers from 0 to 1 that depend on the seed alone. */
export function seeded(seed) {
  let drawn = 0;
  return () => hash('sha1', `${seed} ${drawn++}`, 'buffer').readUInt32BE() / 2 ** 32;
}

export const pick = (random, items) => items[Math.floor(random() * items.length)];

/** Resolves to the first truthy result. */
export async function until(what, look, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(20)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`Waited ${timeoutMs / 1000} s for ${what}.`);
}

/** Below the ports that the system hands out, so that no connection takes it while its server is down. */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 20_000);
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) return once(server.close(), 'close').then(() => port);
  }
}

/** Makes every write of one process to a file fail, as on a full disk, or lets it write again. Needs Linux. */
export function setDiskFull(pid, full) {
  execFileSync('prlimit', ['--pid', String(pid), `--fsize=${full ? 0 : 'unlimited'}:`]);
}

/** Runs `work`, which is given a way to adopt things with a `stop` method. They are stopped however it ends. */
export async function withCleanUp(work) {
  const started = [];
  async function stopAll() {
    while (started.length > 0) await started.pop().stop();
  }
  const interrupted = () => stopAll().then(() => process.exit(130));
  process.once('SIGINT', interrupted).once('SIGTERM', interrupted);
  try {
    return await work(async (starting) => {
      const thing = await starting;
      started.push(thing);
      return thing;
    });
  } finally {
    await stopAll();
    process.off('SIGINT', interrupted).off('SIGTERM', interrupted);
  }
}
