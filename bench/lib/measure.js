import { setTimeout as sleep } from 'node:timers/promises';

const CONCURRENCY = 32;
const OPENING_MS = 3000;
const SLICE_MS = 1000;

/** Only Turnpike's failure ends a scenario. Any other target is noted, sits out the rest, and measures NaN. */
export async function unlessFailed(target, work) {
  try {
    if (!target.failure) return await work();
  } catch (error) {
    if (['turnpike', 'postgres'].includes(target.kind ?? 'turnpike')) throw error;
    console.error(`${target.label} failed:`, error);
    target.failure = error;
    await target.stop?.();
  }
  return Number.NaN;
}

/** Keeps 32 turns under way until it has started `turns` of them and `seconds` have passed. Resolves to their number. */
export async function load(target, { turns = 0, seconds = 0 }) {
  const deadline = performance.now() + seconds * 1000;
  let count = 0;
  const work = async () => {
    while (count < turns || performance.now() < deadline) {
      count++;
      await target.turn();
    }
  };
  await Promise.all(Array.from({ length: CONCURRENCY }, work));
  return count;
}

/** Opens `count` turns over three seconds, and resolves when all have ended. */
export function openStreams(count, turn) {
  return Promise.all(Array.from({ length: count }, (_, index) => sleep((index * OPENING_MS) / count).then(turn)));
}

/** The target's user and system time, on all its threads, for each of the units of work that `work` resolves to. */
export async function cpuMsPer(target, work) {
  const before = await target.ask('usage');
  const units = await work();
  return ((await target.ask('usage')).cpuMs - before.cpuMs) / units;
}

/** Measures each target once a round, starting each round one target later. Resolves to each target's samples. */
export async function interleave(targets, rounds, measure) {
  const samples = targets.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let step = 0; step < targets.length; step++) {
      const index = (round + step) % targets.length;
      samples[index].push(await unlessFailed(targets[index], () => measure(targets[index])));
    }
  }
  return samples;
}

/**
 * Lets the compiler settle. Each target gets the same CPU time for that, a second at a time: V8 shrinks the heap of a
 * process that has been idle for eight, which then collects garbage far more often for thousands of turns.
 */
export function warmUp(targets, cpuMs) {
  const slices = Math.ceil(cpuMs / SLICE_MS);
  return interleave(targets, slices, async (target) => {
    const until = (await target.ask('usage')).cpuMs + cpuMs / slices;
    while ((await target.ask('usage')).cpuMs < until) await load(target, { seconds: 0.25 });
  });
}

/** The CPU ms per turn of warm targets under load, round by round. Each round opens its connections before it counts. */
export function cpuMsPerTurn(targets, rounds) {
  return interleave(targets, rounds, async (target) => {
    await load(target, { seconds: 0.5 });
    return cpuMsPer(target, () => load(target, { seconds: 1 }));
  });
}

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
