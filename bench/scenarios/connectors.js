import { randomUUID } from 'node:crypto';
import { fetchJson } from '../lib/http.js';
import { cpuMsPerTurn, warmUp } from '../lib/measure.js';
import { ratio, spread, table } from '../lib/report.js';
import { SHOP_TOOLS, startMocks, startTarget, verifiedTurn, withStage } from '../lib/stage.js';
import { startMcpServer } from '../mocks/mcp.js';
import { toolsFor } from '../mocks/tools.js';
import { start } from '../targets/turnpike.js';

export const title = 'A call to a connector, in a small and a large catalog';

const TOOLS = toolsFor(['parcel']);
const CATALOG_SIZES = [1, 100];
const SETTINGS = { unsafeDevAppNetworks: ['127.0.0.1/32'], rules: [{ source: 'connector:*', action: 'run' }] };

/** A deployment with `size` connectors, the first of which each of 200 visitors has connected with a key. */
async function startWithCatalog(keep, mocks, url, size) {
  const turnpike = await keep(start(mocks, {}, SETTINGS));
  for (let index = 0; index < size; index++) {
    await turnpike.asHost('POST', '/api/v1/connectors', { name: `service${index}`, url, auth: 'key' });
  }
  const visitors = [];
  while (visitors.length < 200) {
    const [token, key] = [await turnpike.mint(randomUUID()), randomUUID()];
    await fetchJson(`${turnpike.url}/sveda/connectors/service0/connection`, { method: 'POST', token, body: { key } });
    const wanted = { owner: key, tool: 'get_parcel', offered: SHOP_TOOLS.length + TOOLS.length };
    visitors.push(() => verifiedTurn(turnpike.senderFor(token), wanted));
  }
  let turns = 0;
  return { ...turnpike, turn: () => visitors[turns++ % visitors.length]() };
}

export const run = ({ quick }) =>
  withStage(async (keep) => {
    const mocks = await startMocks(keep);
    const { url } = await keep(startMcpServer(TOOLS));
    const targets = [await keep(startTarget('turnpike', mocks))];
    for (const size of CATALOG_SIZES) targets.push(await startWithCatalog(keep, mocks, url, size));
    await warmUp(targets, quick ? 5000 : 10_000);
    const [plain, ...others] = await cpuMsPerTurn(targets, quick ? 2 : 5);
    return table(
      ['Turn', 'CPU ms per turn', 'Times workload A’s'],
      [
        ['Workload A', spread(plain), '1'],
        ...others.map((cpu, index) => [
          `Calling a connector, in a catalog of ${CATALOG_SIZES[index]}`,
          spread(cpu),
          ratio(cpu, plain),
        ]),
      ],
    );
  });
