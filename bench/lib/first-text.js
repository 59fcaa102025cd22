import { isPeer } from '../targets/index.js';
import { interleave } from './measure.js';
import { best, ratio, ratios, spread, table } from './report.js';

/** One turn at a time from warm targets, with 40 ms for each MCP request. */
export async function firstTextTable(targets, shop, { quick, goal }) {
  shop.delayMs = 40;
  const ms = await interleave(targets, quick ? 3 : 9, (target) => target.turn());

  const peer = best(targets, ms, isPeer);
  const connecting = best(targets, ms, ({ kind }) => kind === 'per-request');
  goal(`First text, against the quickest peer (${peer.label})`, ratios(ms[0], peer.values), 1);
  goal(`First text, against the quickest per request (${connecting.label})`, ratios(ms[0], connecting.values), 1 / 3);
  const rows = targets.map(({ label }, index) => [label, spread(ms[index]), ratio(ms[index], ms[0])]);
  return table(['Target', 'Ms to the first text, with 40 ms for each MCP request', 'Times Turnpike’s'], rows);
}
