import { setTimeout as sleep } from 'node:timers/promises';
import { fetchJson } from './http.js';

const PROBE_MS = 2;

/** Times `work`, and the longest that another request waited meanwhile, which bounds the event loop's longest stall. */
export async function watched({ url }, work) {
  let [isDone, stallMs] = [false, 0];
  async function probe() {
    for (; !isDone; await sleep(PROBE_MS)) {
      const askedAt = performance.now();
      await fetchJson(`${url}/sveda/health`, { method: 'GET' });
      stallMs = Math.max(stallMs, performance.now() - askedAt);
    }
  }
  const [probing, startedAt] = [probe(), performance.now()];
  const result = await work().finally(() => {
    isDone = true;
  });
  const ms = performance.now() - startedAt;
  await probing;
  return { result, ms, stallMs };
}
