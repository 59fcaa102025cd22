import { strictEqual } from 'node:assert';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { createTurnpike } from '../../dist/src/index.js';
import { createHostClient } from '../../dist/src/sdk/host/index.js';
import { figure, median, table } from '../lib/report.js';
import { withStage } from '../lib/stage.js';
import { startEmbeddings } from '../mocks/embeddings.js';

export const title = 'Knowledge: how well and how fast articles are searched';

const SECTIONS = 20;
const VOCABULARY = 50_000;
const SYLLABLES = [...'bcdfghklmnprstvw'].flatMap((consonant) => [...'aeiou'].map((vowel) => consonant + vowel));

/** Runs Turnpike in this process, so that its event loop can be watched. */
async function withKnowledge(dataDir, embeddingModel, work) {
  const models = [{ id: 'compatible/unused', baseUrl: 'http://127.0.0.1:9/v1', apiKey: 'none' }];
  const env = { ...process.env, TURNPIKE_DATABASE_URL: undefined, TURNPIKE_EMBEDDING_MODEL: undefined };
  const runtime = await createTurnpike({ env, dataDir, port: 0, logLevel: 'warn', models, embeddingModel });
  try {
    const url = await runtime.listen();
    return await work(createHostClient({ url, hostKey: runtime.hostApiKey, timeoutMs: 600_000 }).knowledge);
  } finally {
    await runtime.close();
  }
}

/** `articles.json` lists `{title, url, text}`, and each line of `questions.jsonl` has a `question` and its `urls`. */
async function scores(folder, dataDir, rankings) {
  const read = (name) => readFileSync(join(folder, name), 'utf8').trim();
  const questions = read('questions.jsonl')
    .split('\n')
    .map((line) => JSON.parse(line));
  const rows = [];
  for (const [label, model] of rankings) {
    await withKnowledge(dataDir, model, async (knowledge) => {
      for (const [id, article] of JSON.parse(read('articles.json')).entries()) await knowledge.put(`${id}`, article);
      const sums = [0, 0, 0];
      for (const { question, urls } of questions) {
        const { passages, backend } = await knowledge.search(question);
        // A silent fall back to keywords would pass for the model's score.
        strictEqual(backend, model ? 'hybrid' : 'keyword');
        const found = [...new Set(passages.map(({ url }) => url))];
        for (const [at, rank] of [1, 3, 5].entries()) {
          sums[at] += urls.filter((url) => found.slice(0, rank).includes(new URL(url).href)).length / urls.length;
        }
      }
      rows.push([label, figure(questions.length), ...sums.map((sum) => (sum / questions.length).toFixed(3))]);
    });
  }
  return table(['Ranking', 'Questions', 'Recall@1', 'Recall@3', 'Recall@5'], rows);
}

/** Seeded, made-up words, of which a few are very common and most are rare, as in real text. */
function writer() {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const syllable = () => SYLLABLES[Math.floor(random() * SYLLABLES.length)];
  const words = Array.from({ length: VOCABULARY }, (_, at) => Array.from({ length: 2 + (at % 3) }, syllable).join(''));
  return (count) => Array.from({ length: count }, () => words[Math.floor(VOCABULARY ** random()) - 1]).join(' ');
}

async function timed(work) {
  const [startedAt, usage] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(usage);
  return { ms: performance.now() - startedAt, cpuMs: (user + system) / 1000 };
}

async function times(dataDir, passages, rankings) {
  const write = writer();
  const section = () => `## ${write(4)}\n\n${write(80)}`;
  const article = () => ({ title: write(4), text: Array.from({ length: SECTIONS }, section).join('\n\n') });
  await withKnowledge(dataDir, undefined, async (knowledge) => {
    for (let id = 0; id < passages / SECTIONS; id++) await knowledge.put(`${id}`, article());
  });
  const rows = [];
  for (const [label, model] of rankings) {
    await withKnowledge(dataDir, model, async (knowledge) => {
      const pauses = monitorEventLoopDelay({ resolution: 1 });
      pauses.enable();
      const first = await timed(() => knowledge.search(write(10)));
      strictEqual((await knowledge.search(write(10))).backend, model ? 'hybrid' : 'keyword');
      const searches = [];
      for (let count = 0; count < 200; count++) searches.push(await timed(() => knowledge.search(write(10))));
      await knowledge.put('0', article());
      const afterChange = await timed(() => knowledge.search(write(10)));
      pauses.disable();
      const sorted = searches.map(({ ms }) => ms).sort((a, b) => a - b);
      const cpuMs = median(searches.map(({ cpuMs }) => cpuMs));
      const figures = [first.ms, median(sorted), sorted[189], cpuMs, afterChange.ms, pauses.max / 1e6];
      rows.push([`${figure(passages)} passages, ${label}`, ...figures.map(figure)]);
    });
  }
  const headings = ['First after a start', 'Median', 'p95', 'Median CPU', 'After a change', 'Longest pause'];
  return table(['A search, in ms', ...headings], rows);
}

export const run = ({ quick, options }) =>
  withStage(async (keep) => {
    const root = mkdtempSync(join(tmpdir(), 'turnpike-bench-'));
    await keep({ stop: () => rmSync(root, { recursive: true, force: true }) });
    const { 'knowledge-data': folder, 'embedding-model': id } = options;
    const scored = [['Keywords'], ...(id ? [[`Hybrid, ${id}`, { id, timeoutMs: 600_000 }]] : [])];
    const { url } = await keep(startEmbeddings(384));
    const mock = { id: 'compatible/mock', baseUrl: url, apiKey: 'none', timeoutMs: 600_000 };
    const rankings = [['keywords'], ['hybrid with a mock of 384 dimensions', mock]];
    const report = [
      folder ? await scores(folder, join(root, 'scores'), scored) : 'Recall is scored only with --knowledge-data.',
    ];
    for (const passages of quick ? [1_000] : [1_000, 100_000]) {
      report.push(await times(join(root, `${passages}`), passages, rankings));
    }
    return report.join('\n\n');
  });
