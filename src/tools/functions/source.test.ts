import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it } from 'vitest';
import { limitsSchema } from '../../infra/limits.ts';
import { builtinSources } from './source.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

it('holds a read to its deadline, though memory is collected meanwhile', async () => {
  const stuck = { name: 'stuck', description: 'Stuck.', readOnly: true, run: () => new Promise(() => {}) };
  const limits = { ...limitsSchema.parse({}).host, callTimeoutMs: 200 };
  const source = builtinSources([stuck], limits)({ tenantId: 'shop', id: 'ann', role: 'owner' }, 'chat');
  const [tool] = (await source.list()).tools;
  const outcome = source.call(tool, {}, { signal: new AbortController().signal });
  setImmediate(collectGarbage);
  expect(await outcome).toEqual({ kind: 'lost', error: 'The tool did not answer in time.' });
});
