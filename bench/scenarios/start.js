import { interleave } from '../lib/measure.js';
import { best, ratios, spread, table } from '../lib/report.js';
import { startMocks, startTarget, withStage } from '../lib/stage.js';
import { isPeer, ofKinds, TARGETS } from '../targets/index.js';

export const title = 'Starting up';

/** From a new process, and for Turnpike a new database, to the end of one answer. */
const startOnce = (name, mocks) =>
  withStage(async (keep) => {
    const startedAt = performance.now();
    const target = await keep(startTarget(name, mocks, 1));
    await target.turn();
    return { ms: performance.now() - startedAt, mb: (await target.ask('usage')).mb };
  });

export const run = ({ targets: names, quick, goal }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const targets = ofKinds(names, 'floor', 'cached').map((name) => ({ name, ...TARGETS[name] }));
    const samples = await interleave(targets, quick ? 1 : 3, ({ name }) => startOnce(name, mocks));
    const [ms, mb] = ['ms', 'mb'].map((unit) => samples.map((rounds) => rounds.map((one) => one[unit] ?? Number.NaN)));

    const [quickest, lightest] = [best(targets, ms, isPeer), best(targets, mb, isPeer)];
    goal(`Idle memory, against the lightest peer (${lightest.label})`, ratios(mb[0], lightest.values), 1.5);
    goal(`Start to first answer, against the quickest peer (${quickest.label})`, ratios(ms[0], quickest.values), 1.5);
    const rows = targets.map(({ label }, index) => [label, spread(ms[index]), spread(mb[index])]);
    return table(['Target', 'Ms to the end of the first answer', 'Idle MB after it'], rows);
  });
