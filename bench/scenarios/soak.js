import { randomUUID } from 'node:crypto';
import { load } from '../lib/measure.js';
import { figure, table } from '../lib/report.js';
import { startMocks, verifiedTurn, withStage } from '../lib/stage.js';
import { start } from '../targets/turnpike.js';

export const title = 'A soak in which every turn is a new visitor’s';

const SAMPLES = 10;
const TENANTS = 20_000;

export const run = ({ options, goal }) =>
  withStage(async (keep) => {
    const turnpike = await keep(start(await startMocks(keep)));
    let visitors = 0;
    async function turn() {
      const owner = randomUUID();
      const token = await turnpike.mint(owner, { tenant_id: `shop-${visitors++ % TENANTS}` });
      await verifiedTurn(turnpike.senderFor(token), { owner });
    }

    const seconds = (Number(options.minutes) * 60) / SAMPLES;
    const samples = [];
    for (let sample = 1; sample <= SAMPLES; sample++) {
      await load({ turn }, { seconds });
      const { mb } = await turnpike.ask('usage');
      samples.push({ minutes: (sample * seconds) / 60, visitors, mb, keptMb: await turnpike.ask('keptMb') });
      console.error(Object.values(samples.at(-1)).map(figure).join('\t'));
    }
    const growth = samples.at(-1).keptMb / samples[SAMPLES / 2 - 1].keptMb;
    goal('Memory kept at the end of the soak, against halfway', [growth], 1.1);
    const rows = samples.map((sample) => Object.values(sample).map(figure));
    return table(['Minutes', 'Visitors so far', 'Resident MB', 'MB kept after a full collection'], rows);
  });
