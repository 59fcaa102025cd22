import { barChart } from '../lib/chart.js';
import { firstTextTable } from '../lib/first-text.js';
import { cpuMsPerTurn, load, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { best, median, ratio, ratios, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';
import { isPeer } from '../targets/index.js';

export const title = 'Workload A: whole turns, as fast as they go';

export const run = ({ name, targets: names, quick, profile, options, goal, save }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const targets = await startTargets(keep, names, mocks, 200, options);
    const isContender = ({ kind }) => kind !== 'floor' && kind !== 'per-request';
    await warmUp(targets, quick ? 1000 : 4000);
    await warmUp(targets.filter(isContender), 8000);
    const cpu = await cpuMsPerTurn(targets, quick);

    const peer = best(targets, cpu, isPeer);
    const onPostgres = cpu[names.indexOf('postgres')];
    goal(`A: CPU per turn, against the best peer (${peer.label})`, ratios(cpu[0], peer.values), 1 / 5);
    if (onPostgres) goal('A on PostgreSQL, against the same peer', ratios(onPostgres, peer.values), 1 / 2);
    const bars = targets.flatMap(({ label, failure }, index) =>
      failure ? [] : { label, value: median(cpu[index]), stressed: label.startsWith('Turnpike') },
    );
    save('cpu-per-turn.svg', barChart('CPU milliseconds per turn; less is better', bars));

    const rows = targets.map(({ label }, index) => [label, spread(cpu[index]), ratio(cpu[index], cpu[0])]);
    const profiled = profile ? await profileOf(targets[0], name, () => load(targets[0], { seconds: 5 })) : '';
    const firstText = await firstTextTable(targets, mocks.shop, { quick, goal });
    return `${table(['Target', 'CPU ms per turn', 'Times Turnpike’s'], rows)}\n\n${firstText}${profiled}`;
  });
