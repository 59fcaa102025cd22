import { setTimeout as sleep } from 'node:timers/promises';

const CONCURRENCY = 32;
const OPENING_MS = 3000;

/** Only Turnpike's failure ends a scenario. Any other target is noted, sits out the rest, and measures NaN. */
export async function unlessFailed(target, work) {
  try {
    if (!target.failure) return await work();
  } catch (error) {
    if ((target.kind ?? 'turnpike') === 'turnpike') throw error;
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

/** Lets the compiler settle. Each target gets the same CPU time for that, however busy the machine is. */
export function warmUp(targets, cpuMs) {
  return interleave(targets, 1, async (target) => {
    const until = (await target.ask('usage')).cpuMs + cpuMs;
    while ((await target.ask('usage')).cpuMs < until) await load(target, { seconds: 0.5 });
  });
}

/**
 * The CPU ms per turn of warm targets under load, round by round. While it waited for its round, a target lost its
 * connections and some compiled code, so a second of load comes first.
 */
export function cpuMsPerTurn(targets, quick) {
  return interleave(targets, quick ? 2 : 5, async (target) => {
    await load(target, { seconds: quick ? 0.2 : 1 });
    return cpuMsPer(target, () => load(target, { seconds: 1 }));
  });
}
