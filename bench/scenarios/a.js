import { barChart } from '../lib/chart.js';
import { firstTextTable } from '../lib/first-text.js';
import { cpuMsPerTurn, load, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { best, median, ratio, ratios, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';
import { isPeer } from '../targets/index.js';

export const title = 'Workload A: whole turns, as fast as they go';

const isContender = ({ kind }) => kind !== 'floor' && kind !== 'per-request';

function cpuTable(heading, targets, cpu) {
  const rows = targets.map(({ label }, index) => [label, spread(cpu[index]), ratio(cpu[index], cpu[0])]);
  return table([heading, 'CPU ms per turn', 'Times Turnpike’s'], rows);
}

export const run = ({ name, targets: names, quick, profile, options, goal, save }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const targets = await startTargets(keep, names, mocks, 200, options);
    await warmUp(targets, quick ? 1000 : 4000);
    await warmUp(targets.filter(isContender), quick ? 1000 : 5000);
    const cpu = await cpuMsPerTurn(targets, quick ? 2 : 3);

    // Among so many, each is idle too long to reach its best. So the goals are decided in a final of three.
    const peer = best(targets, cpu, isPeer);
    const finalists = targets.filter(
      ({ kind, label }) => kind === 'turnpike' || kind === 'postgres' || label === peer.label,
    );
    await warmUp(finalists, quick ? 2000 : 16_000);
    const final = await cpuMsPerTurn(finalists, quick ? 2 : 5);
    const ofPeer = best(finalists, final, isPeer).values;
    goal(`A: CPU per turn, against the best peer (${peer.label})`, ratios(final[0], ofPeer), 1 / 4);

    const bars = targets.flatMap((target, index) => {
      const { label, failure } = target;
      const value = median(final[finalists.indexOf(target)] ?? cpu[index]);
      return failure ? [] : { label, value, stressed: label.startsWith('Turnpike') };
    });
    save('cpu-per-turn.svg', barChart('CPU milliseconds per turn; less is better', bars));

    const profiled = profile ? await profileOf(targets[0], name, () => load(targets[0], { seconds: 5 })) : '';
    const firstText = await firstTextTable(targets, mocks.shop, { quick, goal });
    const tables = [cpuTable('The final', finalists, final), cpuTable('All targets', targets, cpu)];
    return [...tables, firstText].join('\n\n') + profiled;
  });
