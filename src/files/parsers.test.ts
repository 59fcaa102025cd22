import { expect, it } from 'vitest';
import { sample } from '../../test/files/support.ts';
import { limitsSchema } from '../infra/limits.ts';
import { Parsers } from './parsers.ts';

it("lets a tenant's document pass another's backlog", { timeout: 120_000 }, async () => {
  const parsers = new Parsers({ ...limitsSchema.parse({}).files, parseMs: 100_000 });
  const job = { format: 'docx', bytes: sample('report.docx'), maxChars: 100, keptBytes: 0 } as const;
  const readers = ['flood', 'flood', 'flood', 'other'].map((tenantId, index) => {
    const hangUp = new AbortController();
    const read = parsers.parse(job, { tenantId, owner: `visitor ${index}`, signal: hangUp.signal });
    return { hangUp, ended: read.catch(() => {}).then(() => tenantId) };
  });
  const [first, second, third, other] = readers;

  // Those who wait end the moment that their turn comes.
  third.hangUp.abort();
  first.hangUp.abort();
  other.hangUp.abort();
  expect(await Promise.race([third.ended, other.ended])).toBe('other');
  second.hangUp.abort();
  await Promise.all(readers.map(({ ended }) => ended));
});
