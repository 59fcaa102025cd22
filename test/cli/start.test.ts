import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { POSTGRES_URL } from '../support/database.ts';
import { startMcpServer } from '../support/mcp.ts';
import { startModel, WIRES } from '../support/model.ts';
import { getOrder, obey } from '../support/shop.ts';
import { spawnTurnpike, startTurnpike, temporaryFolder } from '../support/turnpike.ts';

const NEEDED = [
  ...['@fastify/cors', '@fastify/multipart', 'fastify', 'commander', 'pino', 'undici', 'eventsource-parser'],
  ...['ajv', 'jose', 'canonicalize', 'croner', 'fastest-levenshtein', 'ipaddr.js', 'lru-cache', 'stemmer'],
  POSTGRES_URL ? 'pg' : '@photostructure/sqlite',
];

it('loads no package of an unused feature, up to the end of a first turn', async () => {
  const [model, server] = await Promise.all([startModel(obey), startMcpServer({ tools: [getOrder] })]);
  // V8's coverage names every script that ran.
  const coverage = temporaryFolder();
  const turnpike = await spawnTurnpike({ ...model.env, NODE_V8_COVERAGE: coverage });
  const visitor = await turnpike.visitor({ server });
  expect((await visitor.say('get_order {"order":7}')).results).toMatchObject([{ status: 'ok' }]);
  await turnpike.kill('SIGTERM');

  const scripts = readdirSync(coverage)
    .flatMap((file) => JSON.parse(readFileSync(join(coverage, file), 'utf8')).result)
    .map(({ url }) => url);
  const isLoaded = (name) => scripts.some((url) => url.includes(`/node_modules/${name}/`));
  expect(Object.keys(manifest.dependencies).filter(isLoaded).sort()).toEqual(NEEDED.toSorted());
  // On Node 20, which has no `navigator`, pg makes a `Response` to learn where it runs.
  if (!POSTGRES_URL) expect(scripts).not.toContain('node:internal/deps/undici/undici');
}, 60_000);

it.each(WIRES)(
  'loads what a model of %s needs, which a test in one process may have loaded already',
  async (wire) => {
    const model = await startModel(() => 'Hello.', { wire });
    const visitor = await (await spawnTurnpike(model.env)).visitor();
    expect((await visitor.say('Hi')).text).toBe('Hello.');
  },
  60_000,
);

it('describes its API and words its refusals as the library does, though it has its own copy of zod', async () => {
  const model = await startModel(obey);
  async function replies(turnpike) {
    const refusal = await (await turnpike.visitor()).request('POST', '/sveda/stream', { chatId: [], messages: 7 });
    return [await (await fetch(`${turnpike.url}/api/v1/openapi.json`)).json(), refusal.body];
  }
  const ofLibrary = await replies(await startTurnpike({ models: [model.setting] }));
  expect(await replies(await spawnTurnpike(model.env))).toEqual(ofLibrary);
  expect(ofLibrary[1].message).toContain('expected');
});
