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

    // Among so many, each has been idle, which slows it for a long while. So new processes decide the goal in a final.
    const peer = best(targets, cpu, isPeer);
    const inFinal = names.filter((_, index) => index === 0 || targets[index].label === peer.label);
    const finalists = await startTargets(keep, inFinal, mocks, 200, options);
    await warmUp(finalists, quick ? 4000 : 25_000);
    const final = await cpuMsPerTurn(finalists, quick ? 2 : 5);
    const ofPeer = best(finalists, final, isPeer).values;
    goal(`A: CPU per turn, against the best peer (${peer.label})`, ratios(final[0], ofPeer), 1 / 4);

    const bars = targets.flatMap(({ label, failure }, index) => {
      const value = median(final[finalists.findIndex((finalist) => finalist.label === label)] ?? cpu[index]);
      return failure ? [] : { label, value, stressed: label.startsWith('Turnpike') };
    });
    save('cpu-per-turn.svg', barChart('CPU milliseconds per turn; less is better', bars));

    const profiled = profile ? await profileOf(finalists[0], name, () => load(finalists[0], { seconds: 5 })) : '';
    const firstText = await firstTextTable(targets, mocks.shop, { quick, goal });
    const tables = [cpuTable('The final', finalists, final), cpuTable('All targets', targets, cpu)];
    return [...tables, firstText].join('\n\n') + profiled;
  });
