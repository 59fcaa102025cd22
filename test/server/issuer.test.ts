import { expect, it } from 'vitest';
import { POSTGRES_URL } from '../support/database.ts';
import { startModel } from '../support/model.ts';
import { startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const issuerOf = async ({ host }) => (await host('GET', '/.well-known/oauth-authorization-server')).body.issuer;

it('replicas without publicUrl sign as one issuer, through a rolling restart', async ({ skip }) => {
  skip(!POSTGRES_URL, 'needs PostgreSQL: set TURNPIKE_TEST_DATABASE_URL');
  const shared = {
    models: [(await startModel(() => 'Hi')).setting],
    dataDir: temporaryFolder(),
    limits: { leaseMs: 3000 },
  };
  const first = await startTurnpike(shared);
  const second = await startTurnpike(shared);
  expect([await issuerOf(first), await issuerOf(second)]).toEqual([first.url, first.url]);
  await first.close();
  const third = await startTurnpike(shared);
  await second.restart();
  expect([await issuerOf(second), await issuerOf(third)]).toEqual([first.url, first.url]);

  await Promise.all([second.close(), third.close()]);
  const alone = await startTurnpike(shared);
  expect(await issuerOf(alone)).toBe(alone.url);
  await startTurnpike({ ...shared, publicUrl: 'https://assistant.example' });
  await expect.poll(() => issuerOf(alone)).toBe('https://assistant.example');
});
