const CONCURRENCY = 32;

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
      samples[index].push(await measure(targets[index]));
    }
  }
  return samples;
}

/** Lets the compiler settle. Each target gets the same CPU time for that, however busy the machine is. */
async function warmUp(target, cpuMs) {
  const until = (await target.ask('usage')).cpuMs + cpuMs;
  while ((await target.ask('usage')).cpuMs < until) await load(target, { turns: 200 });
}

/** The CPU ms per turn of warm targets under load, round by round. */
export async function cpuMsPerTurn(targets, quick) {
  for (const target of targets) await warmUp(target, quick ? 6_000 : 12_000);
  return interleave(targets, quick ? 3 : 5, (target) =>
    cpuMsPer(target, () => load(target, { seconds: quick ? 1 : 2 })),
  );
}
