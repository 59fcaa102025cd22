import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMsPer, interleave, load } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { figure, ratio, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';
import { DELTAS } from '../mocks/model.js';

export const title = 'Workload B: 500 streams at a model’s pace';

const OPENING_MS = 3000;

/** Resolves to the number of deltas delivered. */
async function openStreams(target, count) {
  const open = (_, index) => sleep((index * OPENING_MS) / count).then(target.turn);
  await Promise.all(Array.from({ length: count }, open));
  return count * DELTAS;
}

export const run = ({ name, targets: names, quick, profile }) =>
  withStage(async (keep) => {
    const { streams, paceMs, rounds } = quick
      ? { streams: 100, paceMs: 10, rounds: 1 }
      : { streams: 500, paceMs: 50, rounds: 2 };
    const mocks = await startMocks(keep);
    const targets = await startTargets(keep, names, mocks);
    const idle = await Promise.all(targets.map((target) => target.ask('usage')));
    mocks.model.paceMs = 1;
    for (const target of targets) await load(target, { turns: quick ? 200 : 400 });

    mocks.model.paceMs = paceMs;
    const cpu = await interleave(targets, rounds, (target) => cpuMsPer(target, () => openStreams(target, streams)));
    const after = await Promise.all(targets.map((target) => target.ask('usage')));
    const rows = targets.map(({ label }, index) => [
      label,
      spread(cpu[index].map((ms) => ms * 1000)),
      ratio(cpu[index], cpu[0]),
      figure(after[index].peakMb),
      figure(idle[index].mb),
    ]);
    const profiled = profile ? await profileOf(targets[0], name, () => openStreams(targets[0], streams)) : '';
    return table(['Target', 'CPU µs per delta', 'Times Turnpike’s', 'Peak MB', 'Idle MB'], rows) + profiled;
  });
