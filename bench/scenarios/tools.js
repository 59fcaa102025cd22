import { profileOf } from '../lib/profile.js';
import { spread, table } from '../lib/report.js';
import { SHOP_TOOLS, startMocks, verifiedTurn, withStage } from '../lib/stage.js';
import { watched } from '../lib/watched.js';
import { startMcpServer } from '../mocks/mcp.js';
import { toolsFor } from '../mocks/tools.js';
import { start } from '../targets/turnpike.js';

export const title = 'A first turn with many tools';

const PINNED = { ...SHOP_TOOLS[0], _meta: { 'ai.sveda/alwaysLoaded': true } };

export const run = ({ name, quick, profile }) =>
  withStage(async (keep) => {
    const turnpike = await keep(start(await startMocks(keep)));
    await verifiedTurn(await turnpike.signIn('warm'), { owner: 'warm' });

    /** Each list is new, so that nothing of it is cached. */
    async function firstTurn(count, owner) {
      const nouns = Array.from({ length: count / 5 }, (_, index) => `${owner}_${index}`);
      const { url } = await keep(startMcpServer([PINNED, ...toolsFor(nouns).slice(1)]));
      const send = turnpike.senderFor(await turnpike.mint(owner, { host_mcp_url: url }));
      return watched(turnpike, () => verifiedTurn(send, { owner, offered: 1 }));
    }

    const rows = [];
    for (const count of [1000, 10_000]) {
      const turns = [];
      for (let round = 0; round < (quick ? 2 : 5); round++) turns.push(await firstTurn(count, `n${count}r${round}`));
      rows.push([
        count.toLocaleString('en'),
        ...['ms', 'stallMs'].map((unit) => spread(turns.map((turn) => turn[unit]))),
      ]);
    }
    const profiled = profile ? await profileOf(turnpike, name, () => firstTurn(10_000, 'profiled')) : '';
    return table(['Tools', 'Ms for the turn', 'Longest stall, ms'], rows) + profiled;
  });
