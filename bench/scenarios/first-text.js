import { interleave, load } from '../lib/measure.js';
import { ratio, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';

export const title = 'Time to the first text, with 40 ms for each MCP request';

export const run = ({ targets: names, quick }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const targets = await startTargets(keep, names, mocks, 10);
    for (const target of targets) await load(target, { turns: quick ? 50 : 200 });
    mocks.shop.delayMs = 40;
    const ms = await interleave(targets, quick ? 5 : 21, (target) => target.turn());
    const rows = targets.map(({ label }, index) => [label, spread(ms[index]), ratio(ms[index], ms[0])]);
    return table(['Target', 'Ms, warm', 'Times Turnpike’s'], rows);
  });
