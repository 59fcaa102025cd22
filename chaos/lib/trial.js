import { setTimeout as sleep } from 'node:timers/promises';
import { check, gather } from './check.js';
import { FAULTS, LEASE_MS } from './faults.js';
import { HEAVY_LOADS } from './heavy-loads.js';
import { Load } from './load.js';
import { startModel, startShop } from './mocks.js';
import { startStage } from './stage.js';
import { seeded, until, withCleanUp } from './util.js';

const VISITORS = 24;
const ROUNDS_PER_HEAVY_LOAD = 3;

/** Only waits are shortened, and limits lifted that the load would meet. */
const SETTINGS = {
  rules: [{ source: 'host', tool: 'restock', action: 'run' }],
  limits: {
    leaseMs: LEASE_MS,
    modelFirstOutputMs: 5000,
    shutdownGraceMs: 6000,
    visitorRequestsPerMinute: 100_000,
    host: { callTimeoutMs: 5000, skipMs: 1000 },
    tasks: { minIntervalMs: 1000, retryMs: 500, failuresToPause: 1000 },
  },
};

/** Every kind once, in a random order, and then again. The `rare` kinds are in the first round and few others. */
function* dealt(kinds, rare, random) {
  for (let round = 0; ; round++) {
    const deck = round % ROUNDS_PER_HEAVY_LOAD === 0 ? [...kinds, ...rare] : [...kinds];
    while (deck.length > 0) yield* deck.splice(Math.floor(random() * deck.length), 1);
  }
}

/** One run: the faults strike one after another, spread over the writes. */
export function trial({ database, seed, writes, faults, breakage, onProgress }) {
  return withCleanUp(async (adopt) => {
    const [shop, model] = await Promise.all([adopt(startShop()), adopt(startModel())]);
    const stage = { shop, model, ...(await startStage(adopt, { database, model, settings: SETTINGS, breakage })) };
    const load = new Load(stage, seed);
    const random = seeded(`${seed} faults`);
    const strikes = { ...FAULTS[database], ...HEAVY_LOADS };
    const kinds = breakage ? [[breakage.fault], []] : [FAULTS[database], HEAVY_LOADS].map(Object.keys);
    const deck = dealt(...kinds, seeded(`${seed} order`));
    const struck = [];
    try {
      await load.start(VISITORS);
      while (struck.length < faults) {
        await until('more writes', () => load.approved >= (writes * (struck.length + 1)) / faults);
        await sleep(random() * 100);
        const [fault, from] = [deck.next().value, Date.now()];
        await strikes[fault]({ ...stage, load, random });
        struck.push({ fault, from, to: Date.now() });
        onProgress?.(struck.length, load.approved);
      }
    } finally {
      load.running = false;
    }
    await load.ended;
    const said = await gather(load);
    for (const line of stage.replicas.flatMap(({ surprises }) => surprises)) load.findings.push(['error', line]);
    return check({ load, ledger: stage.shop.ledger, struck, ...said });
  });
}
