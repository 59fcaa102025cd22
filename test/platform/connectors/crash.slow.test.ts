import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startModel } from '../../support/model.ts';
import { connect, startService } from '../../support/service.ts';
import { gate, obey } from '../../support/shop.ts';
import { spawnTurnpike, temporaryFolder } from '../../support/turnpike.ts';
import { READ, read, startConnected } from './support.ts';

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

it('blames no slow refresh on the server, which is used again as soon as it has ended', async () => {
  const { visitor, service } = await startConnected({ limits: { host: { listTimeoutMs: 4_000 } } });
  const { opened, open } = gate();
  service.expireTokens();
  service.onToken = () => opened;
  expect(await read(visitor)).toBe('Notes could not be given its credentials in time. Try again later.');
  open();
  expect(await read(visitor)).toBe('Notes of ada');
}, 60_000);
