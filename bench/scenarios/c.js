import { deepStrictEqual } from 'node:assert';
import { makeJobs } from '../jobs/jobs.js';
import { startJobModel } from '../jobs/model.js';
import * as agents from '../jobs/products/agents.js';
import * as aiSdk from '../jobs/products/ai-sdk.js';
import * as mastra from '../jobs/products/mastra.js';
import * as turnpike from '../jobs/products/turnpike.js';
import { barChart } from '../lib/chart.js';
import { figure, table } from '../lib/report.js';
import { withStage } from '../lib/stage.js';

export const title = 'C: whole jobs, in billed tokens';

const PLAIN = { name: 'plain calls' };
const PEER_SETUPS = [
  PLAIN,
  { name: 'search', search: true },
  { name: 'scripts', scripts: true },
  { name: 'search and scripts', search: true, scripts: true },
];
const DEFAULTS = { name: 'defaults', provider: 'openai' };
const LEAN = {
  name: 'lean',
  provider: 'openai',
  settings: { chatTasks: false, limits: { host: { offeredTools: 24 } } },
};
const OTHER_WIRES = ['anthropic', 'compatible'].map((provider) => ({ name: `defaults, ${provider} wire`, provider }));

const ENTRANTS = [
  ...[DEFAULTS, LEAN].map((setup) => ({ product: turnpike, setup })),
  ...OTHER_WIRES.map((setup) => ({ product: turnpike, setup, only: 'C5' })),
  ...[aiSdk, agents, mastra].flatMap((product) => PEER_SETUPS.map((setup) => ({ product, setup }))),
];

/** Rejects unless every answer and every write is right. */
const attempt = (job, { product, setup }) =>
  withStage(async (keep) => {
    job.reset?.();
    const model = await keep(startJobModel(setup.provider ?? product.provider, product.dialectFor(setup)));
    const chat = await keep({ stop() {}, ...(await product.open(job, setup, model, keep)) });
    let clicks = 0;
    for (const turn of job.turns) {
      model.begin(turn);
      const { text, approvals } = await chat.send(turn);
      if (model.failure) throw model.failure;
      deepStrictEqual(JSON.parse(text), turn.expected);
      clicks += approvals;
    }
    job.verify?.();
    return { ...model.bill, clicks };
  });

const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
const cheapest = (runs) =>
  runs.filter(({ failure }) => !failure).sort((a, b) => a.tokens - b.tokens)[0] ?? {
    tokens: Number.NaN,
    label: 'none',
  };

function compare(job, runs) {
  const ofPeers = runs.filter(({ product }) => product !== turnpike);
  const own = (setup) => runs.find((run) => run.setup === setup);
  return {
    job,
    runs,
    usual: own(DEFAULTS),
    lean: own(LEAN),
    plain: cheapest(ofPeers.filter(({ setup }) => setup === PLAIN)),
    best: cheapest(ofPeers),
    // The Agents SDK's scripts and search work on OpenAI's models alone.
    portable: cheapest(ofPeers.filter(({ product }) => product !== agents)),
  };
}

export async function run({ goal, save }) {
  const results = [];
  for (const job of makeJobs()) {
    const runs = [];
    for (const entrant of ENTRANTS.filter(({ only = job.id }) => only === job.id)) {
      const label = `${entrant.product.label}, ${entrant.setup.name}`;
      const outcome = await attempt(job, entrant).catch((error) => ({
        tokens: Number.NaN,
        failure: error.message.split('\n')[0],
      }));
      runs.push({ ...entrant, label, ...outcome });
    }
    results.push(compare(job, runs));
  }

  const large = results.slice(1);
  const meanOf = (which) => geometricMean(large.map((result) => result[which].tokens));
  const leanToBest = results.map(({ usual, lean, best }) => Math.min(usual.tokens, lean.tokens) / best.tokens);
  const longChats = results[4].runs.filter(({ product, setup }) => product === turnpike && setup !== LEAN);
  goal('C2 to C6: Turnpike ÷ the best peer with plain calls', [meanOf('usual') / meanOf('plain')], 1 / 5);
  goal('C3: best set-up ÷ the best peer in its best', [leanToBest[2]], 1 / 2);
  goal('The worst job: best set-up ÷ the best peer in its best', [Math.max(...leanToBest)], 1.1);
  for (const { setup, tokens, tokensIfOnlyGrown } of longChats.filter(({ setup }) => setup.provider !== 'compatible')) {
    goal(`C5 on the ${setup.provider} wire ÷ a prompt that only grows`, [tokens / tokensIfOnlyGrown], 1.1);
  }

  const bars = [
    ['usual', 'Turnpike, defaults'],
    ['lean', 'Turnpike, lean'],
    ['best', 'Any peer, best set-up'],
    ['portable', 'AI SDK or Mastra, best set-up'],
    ['plain', 'Best peer, plain calls'],
  ];
  save(
    'jobs.svg',
    barChart(
      'Billed tokens for a job (geometric mean of five)',
      bars.map(([which, label]) => ({ label, value: meanOf(which), stressed: label.startsWith('Turnpike') })),
    ),
  );
  return [
    table(
      [
        'Job',
        'Turnpike',
        'Turnpike, lean',
        'Best peer, plain calls',
        'AI SDK or Mastra, best set-up',
        'Any peer, best set-up',
        'Which',
      ],
      results.map(({ job, usual, lean, plain, portable, best }) => [
        `${job.id}. ${job.title}`,
        ...[usual, lean, plain, portable, best].map(({ tokens }) => figure(tokens)),
        best.label,
      ]),
    ),
    table(
      ['Job', 'Product', 'Billed tokens', '÷ a prompt that only grows', 'Requests', 'Approvals'],
      results.flatMap(({ job, runs }) =>
        runs.map(({ label, failure, tokens, tokensIfOnlyGrown, prompts, clicks }) =>
          failure
            ? [job.id, label, `failed: ${failure}`, '', '', '']
            : [job.id, label, figure(tokens), figure(tokens / tokensIfOnlyGrown), prompts.length, clicks],
        ),
      ),
    ),
  ].join('\n\n');
}
