import { cpuMsPer, interleave, openStreams, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { best, ratio, ratios, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';
import { DELTAS } from '../mocks/model.js';
import { isPeer, ofKinds } from '../targets/index.js';

export const title = 'Workload B: 500 streams at a model’s pace';

export const run = ({ name, targets: names, quick, profile, goal }) =>
  withStage(async (keep) => {
    const [streams, paceMs] = quick ? [50, 10] : [500, 50];
    const mocks = await startMocks(keep);
    const targets = await startTargets(keep, ofKinds(names, 'floor', 'cached'), mocks);
    mocks.model.paceMs = 1;
    await warmUp(targets, quick ? 500 : 5000);

    mocks.model.paceMs = paceMs;
    const deliver = async (target) => (await openStreams(streams, () => target.turn())).length * DELTAS;
    const measure = async (target) => 1000 * (await cpuMsPer(target, () => deliver(target)));
    const cpu = await interleave(targets, 1, measure);
    const peak = await interleave(targets, 1, async (target) => (await target.ask('usage')).peakMb);
    // A round of all takes minutes, so only the two that are compared have a second.
    const peer = best(targets, cpu, isPeer);
    for (const index of [cpu.indexOf(peer.values), 0].filter((index) => index >= 0)) {
      cpu[index].push(...(await interleave([targets[index]], 1, measure))[0]);
    }

    const lightest = best(targets, peak, isPeer);
    goal(`B: CPU per delta, against the best peer (${peer.label})`, ratios(cpu[0], peer.values), 0.45);
    goal(`B: peak memory, against the lightest peer (${lightest.label})`, ratios(peak[0], lightest.values), 1);
    const rows = targets.map(({ label }, index) => [
      label,
      spread(cpu[index]),
      ratio(cpu[index], cpu[0]),
      spread(peak[index]),
    ]);
    const profiled = profile ? await profileOf(targets[0], name, () => deliver(targets[0])) : '';
    return table(['Target', 'CPU µs per delta', 'Times Turnpike’s', 'Peak MB'], rows) + profiled;
  });
