import { interleave, warmUp } from '../lib/measure.js';
import { best, ratio, ratios, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';
import { isPeer, ofKinds } from '../targets/index.js';

export const title = 'Time to the first text, with 40 ms for each MCP request';

export const run = ({ targets: names, quick, goal }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const targets = await startTargets(keep, ofKinds(names, 'floor', 'cached', 'per-request'), mocks, 10);
    await warmUp(targets, quick ? 100 : 1500);
    mocks.shop.delayMs = 40;
    const ms = await interleave(targets, quick ? 3 : 11, (target) => target.turn());

    const peer = best(targets, ms, isPeer);
    const connecting = best(targets, ms, ({ kind }) => kind === 'per-request');
    goal(`First text, against the quickest peer (${peer.label})`, ratios(ms[0], peer.values), 1);
    goal(
      `First text, against the quickest that connects each time (${connecting.label})`,
      ratios(ms[0], connecting.values),
      1 / 3,
    );
    const rows = targets.map(({ label }, index) => [label, spread(ms[index]), ratio(ms[index], ms[0])]);
    return table(['Target', 'Ms, warm', 'Times Turnpike’s'], rows);
  });
