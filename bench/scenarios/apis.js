import { readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DOCUMENTS, installDocuments } from '../../interop/support/documents.js';
import { listen } from '../lib/http.js';
import { cpuMsPerTurn, interleave, warmUp } from '../lib/measure.js';
import { figure, median, table } from '../lib/report.js';
import { SHOP_TOOLS, verifiedTurn, withStage } from '../lib/stage.js';
import { trackingCode } from '../mocks/mcp.js';
import { startModel } from '../mocks/model.js';
import { start } from '../targets/turnpike.js';

export const title = 'Large APIs: loading their documents, and a warm turn beside one with 30 tools';

const OWNER = 'api-token-of-the-visitor';
const LOAD_GOAL_MS = 2000;

/** A mock's tool as an operation. Its arguments go in the query. */
function pathOf({ name, description, inputSchema: { properties, required }, annotations }) {
  const parameters = Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
  return [`/${name}`, { [annotations.readOnlyHint ? 'get' : 'post']: { operationId: name, description, parameters } }];
}

const withTools = (document, tools) => ({
  ...document,
  paths: { ...document.paths, ...Object.fromEntries(tools.map(pathOf)) },
});

function startApi() {
  return listen((request, _body, response) => {
    const id = new URL(request.url, 'http://api').searchParams.get('id');
    const tracking = trackingCode(request.headers.authorization.replace('Bearer ', ''), id);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ id, tracking }));
  });
}

export const run = ({ quick, goal }) =>
  withStage(async (keep) => {
    await installDocuments();
    const folder = await mkdtemp(join(tmpdir(), 'turnpike-bench-'));
    await keep({ stop: () => rm(folder, { recursive: true }) });
    const [model, api] = [await keep(startModel()), await keep(startApi())];

    // Each large document gains the one operation that the mock model calls.
    const documents = [
      ['30 tools', withTools({ openapi: '3.0.3' }, SHOP_TOOLS)],
      ...Object.entries(DOCUMENTS).map(([name, file]) => [
        name,
        withTools(JSON.parse(readFileSync(file, 'utf8')), SHOP_TOOLS.slice(0, 1)),
      ]),
    ].map(([label, document], index) => {
      const spec = join(folder, `${index}.json`);
      writeFileSync(spec, JSON.stringify(document, null, 2));
      const settings = { apis: [{ name: 'API', spec, baseUrl: api.url, alwaysLoaded: ['get_order'] }] };
      return { label, start: () => start({ model }, {}, settings) };
    });

    const starts = await interleave(documents, quick ? 3 : 7, async (document) => {
      const startedAt = performance.now();
      const server = await document.start();
      const sample = { ms: performance.now() - startedAt, cpuMs: (await server.ask('usage')).cpuMs };
      await server.stop();
      return sample;
    });

    const targets = [];
    for (const document of documents) {
      const server = await keep(document.start());
      const senders = [];
      for (let visitor = 0; visitor < 200; visitor++) {
        const { token } = await server.asHost('POST', '/sveda/embed/token', { host_api_token: OWNER });
        senders.push(server.senderFor(token));
      }
      let turns = 0;
      // An operation's description goes on after the mock's, so the model counts none of them.
      targets.push({
        ...server,
        turn: () => verifiedTurn(senders[turns++ % senders.length], { owner: OWNER, offered: 0 }),
      });
    }
    await warmUp(targets, quick ? 3000 : 10_000);
    const turns = await cpuMsPerTurn(targets, quick ? 3 : 9);

    const rows = documents.map(({ label }, index) => {
      const added = (unit) => starts[index].map((sample, round) => sample[unit] - starts[0][round][unit]);
      const ratios = turns[index].map((cpuMs, round) => cpuMs / turns[0][round]);
      if (index > 0) {
        goal(`${label}'s document: ms added to the start`, added('ms'), LOAD_GOAL_MS);
        goal(`${label}'s document: CPU of a warm turn, against 30 tools`, ratios, 1);
      }
      return [label, ...[added('ms'), added('cpuMs'), turns[index], ratios].map(median).map(figure)];
    });
    return table(
      ['API', 'Ms added to the start', 'CPU ms added', 'CPU ms a turn', 'Times the CPU with 30 tools'],
      rows,
    );
  });
