import { cpuMsPerTurn, load } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { ratio, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';

export const title = 'Workload A: whole turns, as fast as they go';

export const run = ({ name, targets: names, quick, profile }) =>
  withStage(async (keep) => {
    const targets = await startTargets(keep, names, await startMocks(keep));
    const cpu = await cpuMsPerTurn(targets, quick);
    const rows = targets.map(({ label }, index) => [label, spread(cpu[index]), ratio(cpu[index], cpu[0])]);
    const profiled = profile ? await profileOf(targets[0], name, () => load(targets[0], { seconds: 5 })) : '';
    return table(['Target', 'CPU ms per turn', 'Times Turnpike’s'], rows) + profiled;
  });
