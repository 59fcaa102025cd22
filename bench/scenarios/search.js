import { strictEqual } from 'node:assert';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { createEgress } from '../../dist/src/infra/egress/index.js';
import { limitsSchema } from '../../dist/src/infra/limits.js';
import { buildCatalog } from '../../dist/src/tools/catalog.js';
import { buildListing } from '../../dist/src/tools/listing.js';
import { HOST_TRAITS } from '../../dist/src/tools/mcp/sources.js';
import { Embedder } from '../../dist/src/tools/search/embedder.js';
import { EmbeddingIndex } from '../../dist/src/tools/search/embedding-index.js';
import { embeddingSettingSchema } from '../../dist/src/tools/search/settings.js';
import { figure, median, table } from '../lib/report.js';
import { withStage } from '../lib/stage.js';
import { startEmbeddings } from '../mocks/embeddings.js';
import { toolsFor } from '../mocks/tools.js';

export const title = 'Tool search: how well, how fast, and the tokens that it saves';

const limits = limitsSchema.parse({});
const words = (text) => text.split(' ');
const KINDS = words(
  'archived bulk custom damaged digital export gift internal legacy local monthly online partner pending premium ' +
    'recurring regional retail returned rush sample seasonal trial vendor wholesale',
);
const THINGS = words(
  'account address basket booking brand bundle campaign carrier catalog contract coupon customer delivery deposit ' +
    'discount dispute employee expense invoice ledger license message order parcel payment payout price product ' +
    'quote receipt refund report review shipment store subscription supplier ticket transfer warehouse',
);
const NOUNS = THINGS.flatMap((thing) => KINDS.map((kind) => `${kind}_${thing}`));
const SHOP_QUERIES = NOUNS.map((noun) => `change the status and tags of a ${noun.replace('_', ' ')} in the shop`);

const listingOf = (tools) => buildListing(tools, { limits: limits.host });
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Calls `search_agent_tools` as the first step of a new chat would. */
async function search(listing, embeddings, query) {
  const selection = { permits: () => true, memory: { found: [] }, limits, embeddings };
  const catalog = buildCatalog([{ source: { id: 'host', traits: HOST_TRAITS }, listing }], selection);
  const before = catalog.offered();
  const { tool, source } = catalog.find('search_agent_tools');
  const [startedAt, usage] = [performance.now(), process.cpuUsage()];
  const { value } = await source.call(tool, { query }, {});
  const ms = performance.now() - startedAt;
  const { user, system } = process.cpuUsage(usage);
  // A silent fall back to keywords would pass for the model's score.
  strictEqual(value.data.backend, embeddings ? 'hybrid' : 'keyword');
  const found = value.data.activated_tools.map((name) => catalog.find(name).tool.originalName);
  return { ms, cpuMs: (user + system) / 1000, found, value, before, after: catalog.offered() };
}

async function searchAll(listing, embeddings, queries) {
  const results = [];
  for (const query of queries) results.push(await search(listing, embeddings, query));
  return results;
}

/** `tools.json` maps names to descriptions, and each line of `queries.jsonl` has a `query` and its `tool`. */
function readData(folder) {
  const read = (name) => readFileSync(join(folder, name), 'utf8').trim();
  const tools = Object.entries(JSON.parse(read('tools.json'))).map(([name, description]) => ({ name, description }));
  const cases = read('queries.jsonl')
    .split('\n')
    .map((line) => JSON.parse(line));
  const half = (parity) => cases.filter((_, index) => index % 2 === parity);
  return { listing: listingOf(tools), tuning: half(0), heldOut: half(1) };
}

const queriesOf = (cases) => cases.map(({ query }) => query);

async function scores({ listing, tuning, heldOut }, rankings) {
  const rows = [];
  for (const [label, embeddings] of rankings) {
    for (const [half, cases] of Object.entries({ 'Held out': heldOut, Tuning: tuning })) {
      const results = await searchAll(listing, embeddings, queriesOf(cases));
      const recallAt = (rank) => mean(results.map(({ found }, at) => found.slice(0, rank).includes(cases[at].tool)));
      rows.push([label, `${half} (${figure(cases.length)})`, ...[1, 5, 8].map(recallAt).map(percent)]);
    }
  }
  return table(['Ranking', 'Queries', 'Recall@1', 'Recall@5', 'Recall@8'], rows);
}

async function times(rankings, count) {
  const listing = listingOf(toolsFor(NOUNS));
  const rows = [];
  for (const [label, embeddings] of rankings) {
    const [first, ...rest] = await searchAll(listing, embeddings, SHOP_QUERIES.slice(0, count));
    rows.push([
      label,
      ...[first.ms, median(rest.map(({ ms }) => ms)), median(rest.map(({ cpuMs }) => cpuMs))].map(figure),
    ]);
  }
  return table(
    [`Ranking of ${figure(listing.tools.length)} tools`, 'First search, ms', 'Median ms', 'Median CPU ms'],
    rows,
  );
}

function tokensOf(tools) {
  const encode = ({ name, description, inputSchema }) => ({ name, description, parameters: inputSchema });
  return countTokens(JSON.stringify(tools.map((tool) => ({ type: 'function', function: encode(tool) }))));
}

/** A turn that calls one tool takes two steps with every tool in view, and three with a search. */
async function savings(catalogs) {
  const rows = [];
  for (const [label, listing, queries] of catalogs) {
    const results = await searchAll(listing, undefined, queries);
    const all = tokensOf(listing.tools);
    const before = tokensOf(results[0].before);
    const after = mean(results.map((result) => tokensOf(result.after) + countTokens(JSON.stringify(result.value))));
    rows.push([label, ...[all, before, after].map(figure), percent(1 - (before + 2 * after) / (2 * all))]);
  }
  return table(['Catalog', 'Tokens a step, all tools', 'Before a search', 'After it', 'Saved in a turn'], rows);
}

export const run = ({ quick, options }) =>
  withStage(async (keep) => {
    const egress = createEgress({ devNetworks: [] });
    await keep({ stop: egress.close });
    const embeddingsOf = (setting) =>
      new EmbeddingIndex(
        new Embedder('tool search', embeddingSettingSchema.parse({ ...setting, timeoutMs: 600_000 }), {
          env: process.env,
          dispatcher: egress.dispatcher('internal'),
          log: { warn: ({ reason }) => console.error(reason) },
        }),
      );
    const { 'search-data': folder, 'embedding-model': id } = options;
    const data = folder && readData(folder);
    const count = quick ? 100 : 1000;

    const timed = [['Keywords']];
    for (const dimensions of [384, 1536]) {
      const { url } = await keep(startEmbeddings(dimensions));
      const setting = { id: 'compatible/mock', baseUrl: url, apiKey: 'none' };
      timed.push([`Hybrid, a mock of ${dimensions} dimensions`, embeddingsOf(setting)]);
    }
    const catalogs = [['1,000 shop tools', listingOf(toolsFor(NOUNS.slice(0, 200))), SHOP_QUERIES.slice(0, 200)]];
    if (data) catalogs.push([`The data’s ${data.listing.tools.length} tools`, data.listing, queriesOf(data.heldOut)]);
    return [
      data
        ? await scores(data, [['Keywords'], ...(id ? [[`Hybrid, ${id}`, embeddingsOf({ id })]] : [])])
        : 'Recall is scored only with --search-data.',
      await times(timed, count),
      await savings(catalogs),
    ].join('\n\n');
  });
