import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished } from 'vitest';
import { startNginx } from '../../../chaos/lib/nginx.js';
import { startPostgres } from '../../../chaos/lib/postgres.js';
import { freePort } from '../../../chaos/lib/util.js';
import { createAppHandler } from '../../../src/sdk/app/index.ts';
import { createHostClient } from '../../../src/sdk/host/index.ts';
import { apiAt } from '../../support/api.ts';
import { samplesAt } from '../../support/manual.ts';
import { startModel } from '../../support/model.ts';
import { listen } from '../../support/oauth.ts';
import { obey } from '../../support/shop.ts';
import { temporaryFolder } from '../../support/turnpike.ts';
import { openShell } from './shell.ts';

const REORDER = 'stock__reorder {}';

/** Installs an app that checks its tokens, and returns the list of its calls. */
async function installApp(url, hostKey) {
  const calls = [];
  const host = createHostClient({ url, hostKey });
  const { client_id } = await host.apps.create({ name: 'Stock' });
  function server({ shop }) {
    const mcp = new McpServer({ name: 'stock', version: '1.0.0' });
    mcp.registerTool('reorder', {}, () => ({ content: [{ type: 'text', text: `Order ${calls.push(shop)}` }] }));
    return mcp;
  }
  const mcp_url = await listen(createAppHandler({ issuer: url, clientId: client_id, env: 'development', server }));
  await host.apps.update(client_id, { development: { mcp_url } });
  await host.tenant('default').install(client_id, { env: 'development' });
  return calls;
}

/** From an empty folder to two replicas, with a backup and a restore on each database, by the manual's commands. */
export async function walkAsOperator(tarball) {
  const [install, settings, serve] = samplesAt('docs/operations.md: One server');
  const [makeDatabase, copy, startReplicas] = samplesAt('docs/operations.md: From SQLite to two replicas');
  const [backUpSqlite, restoreSqlite] = samplesAt('docs/data.md: On SQLite');
  const [backUpPostgres, restorePostgres] = samplesAt('docs/data.md: On PostgreSQL');

  const [model, postgres] = await Promise.all([startModel(obey), startPostgres()]);
  onTestFinished(postgres.stop);
  const ports = { 8787: await freePort(), 8788: await freePort(), 8789: await freePort() };
  const folder = temporaryFolder();
  const home = join(folder, 'assistant');
  const env = {
    ...model.env,
    ADMIN_URL: postgres.url,
    TURNPIKE_PORT: ports[8787],
    TURNPIKE_UNSAFE_DEV_APP_NETWORKS: '127.0.0.0/8',
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
  };
  const { type, adapt, stopServers } = openShell(folder, env, {
    ...ports,
    'localhost:5432': new URL(postgres.url).host,
    '/path/to/turnpike-0.2.0.tgz': tarball,
    '/backups': temporaryFolder(),
  });

  await type(install);
  writeFileSync(join(home, 'turnpike.yaml'), adapt(settings));
  await type(serve);
  expect(await type('echo Hi | turnpike chat')).toContain('│ Hello.');
  const [url, ...replicas] = Object.values(ports).map((port) => `http://127.0.0.1:${port}`);
  const hostKey = readFileSync(join(home, '.turnpike/host-api-key'), 'utf8').trim();
  const calls = await installApp(url, hostKey);
  const visitor = await apiAt(url, hostKey).visitor();
  const chats = async () => (await visitor.request('GET', '/sveda/chat-histories')).body.histories.map(({ id }) => id);
  await visitor.decide((await visitor.say(REORDER)).cards[0]);
  const [waiting] = (await visitor.say(REORDER)).cards;

  await type(backUpSqlite);
  await visitor.say('Hi', { chatId: 'after the backup' });
  await stopServers();
  await type(restoreSqlite);
  expect(await chats()).toEqual(['chat']);

  await type(makeDatabase);
  await stopServers();
  await type(copy);
  for (const command of ['serve', 'backup stale.db']) {
    const shown = await type(`TURNPIKE_DATABASE_URL= turnpike ${command} 2>&1 | sed 's/^/> /' || true`);
    expect(shown).toContain('has been moved to PostgreSQL');
  }
  await type(startReplicas);
  const atPublicUrl = (text) => text.replace('listen 8080', `listen ${new URL(url).host}`);
  const nginx = await startNginx(
    replicas.map((url) => ({ url })),
    atPublicUrl,
  );
  onTestFinished(nginx.stop);
  expect((await visitor.decide(waiting)).results).toMatchObject([{ status: 'ok' }]);
  for (const replica of replicas) {
    const there = apiAt(replica, hostKey).withToken(visitor.token);
    expect((await there.decide((await visitor.say(REORDER)).cards[0])).results).toMatchObject([{ status: 'ok' }]);
  }

  const [waitingAgain] = (await visitor.say(REORDER)).cards;
  await type(backUpPostgres);
  await visitor.say('Hi', { chatId: 'after the backup' });
  await stopServers();
  await type(restorePostgres);
  await type(startReplicas);
  expect(await chats()).toEqual(['chat']);
  await visitor.decide(waitingAgain);
  expect(calls).toEqual(Array(5).fill('default'));
  await stopServers();
}
