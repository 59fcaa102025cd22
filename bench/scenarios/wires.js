import { cpuMsPerTurn, load, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { ratio, ratios, spread, table } from '../lib/report.js';
import { startMocks, startTargets, withStage } from '../lib/stage.js';
import { WIRES } from '../mocks/wires.js';

export const title = 'Workload A over the vendors’ wires';

export async function run({ quick, profile, goal }) {
  const rows = [];
  let profiled = '';
  for (const provider of ['anthropic', 'openai', 'google']) {
    await withStage(async (keep) => {
      const { label } = WIRES[provider];
      const targets = await startTargets(keep, ['turnpike', 'ai-sdk'], await startMocks(keep, provider));
      await warmUp(targets, quick ? 5000 : 14_000);
      const [ours, theirs] = await cpuMsPerTurn(targets, quick ? 2 : 5);
      goal(`A over the ${label} wire, against the AI SDK on it`, ratios(ours, theirs), 1 / 2);
      rows.push([label, spread(ours), spread(theirs), ratio(theirs, ours)]);
      if (profile) profiled += await profileOf(targets[0], provider, () => load(targets[0], { seconds: 5 }));
    });
  }
  return table(['Wire', 'Turnpike, CPU ms per turn', 'AI SDK, cached', 'Times Turnpike’s'], rows) + profiled;
}
