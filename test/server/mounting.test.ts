import { once } from 'node:events';
import express from 'express';
import { expect, it, onTestFinished } from 'vitest';
import { createTurnpike, defineTool } from '../../src/index.ts';
import { apiAt } from '../support/api.ts';
import { startModel } from '../support/model.ts';
import { obey } from '../support/shop.ts';
import { temporaryFolder } from '../support/turnpike.ts';

const whoami = defineTool({ name: 'whoami', description: 'Who.', readOnly: true, run: (_, { visitor }) => visitor });

async function mountIn(app, variables = {}) {
  const logs = [];
  const turnpike = await createTurnpike({
    env: { ...(await startModel(obey)).env, ...variables },
    dataDir: temporaryFolder(),
    tools: [whoami],
    logTo: { write: (line) => logs.push(JSON.parse(line)) },
  });
  const server = app.use('/assistant', turnpike.handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => turnpike.close().then(() => void server.close()));
  const api = apiAt(`http://127.0.0.1:${server.address().port}/assistant`, turnpike.hostApiKey);
  return { logs, signIn: async (request) => api.withToken((await turnpike.mint(request)).token) };
}

it('takes numbers as ids, and refuses a tenant that is undefined or has lost digits', async () => {
  const { signIn } = await mountIn(express());
  const { results } = await (await signIn({ tenant_id: 7, visitor_id: 12 })).say('whoami {}');
  expect(results[0].output).toMatchObject({ tenantId: '7', id: '12' });
  await expect(signIn({ tenant_id: undefined })).rejects.toThrow('tenant_id: found undefined');
  await expect(signIn({ tenant_id: 2 ** 53 })).rejects.toThrow('tenant_id');
});

it('says so at once when a body parser came first', async () => {
  const visitor = await (await mountIn(express().use(express.json()))).signIn({});
  expect((await visitor.say('Hi')).body.message).toContain('ahead of any body parser');
});

it('warns of a variable that it does not read', async () => {
  const { logs } = await mountIn(express(), { TURNPIKE_TURBO: 'on' });
  expect(logs).toContainEqual(expect.objectContaining({ level: 'warn', variable: 'TURNPIKE_TURBO' }));
});
