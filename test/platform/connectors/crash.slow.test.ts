import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startModel } from '../../support/model.ts';
import { connect, startService } from '../../support/service.ts';
import { obey } from '../../support/shop.ts';
import { spawnTurnpike, temporaryFolder } from '../../support/turnpike.ts';
import { READ, read } from './support.ts';

it.each([
  ['goes on where the provider still takes the old token', true, 'Notes of ada'],
  ['asks for a new sign-in where it does not', false, 'Notes no longer accepts this sign-in. Connect it again.'],
])(
  'after a kill in the middle of a refresh, the next process %s',
  { timeout: 60_000 },
  async (_, hasGrace, outcome) => {
    const [model, service, cwd] = [await startModel(obey), await startService({ hasGrace }), temporaryFolder()];
    const settings = {
      connectors: [{ name: 'Notes', url: service.url }],
      unsafeDevAppNetworks: ['127.0.0.0/8'],
      rules: [{ source: 'connector:notes', action: 'run' }],
      limits: { leaseMs: 2_000, host: { listTimeoutMs: 30_000 } },
    };
    writeFileSync(join(cwd, 'turnpike.yaml'), JSON.stringify(settings));
    const first = await spawnTurnpike(model.env, cwd);
    const visitor = await first.visitor();
    await connect(visitor, 'notes', 'ada');
    service.expireTokens();
    service.onToken = () => first.kill('SIGKILL');
    await visitor.say(READ).catch(() => {});

    service.onToken = undefined;
    const second = await spawnTurnpike(model.env, cwd);
    expect(await read(second.withToken(visitor.token))).toBe(outcome);
    expect(service.refreshes()).toHaveLength(2);
  },
);
