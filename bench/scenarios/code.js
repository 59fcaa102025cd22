import { ok, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { fileURLToPath } from 'node:url';
import { limitsSchema } from '../../dist/src/infra/limits.js';
import { indexPath } from '../../dist/src/tools/code-index/location.js';
import { createCodeTools } from '../../dist/src/tools/code-index/source.js';
import { figure, median, table } from '../lib/report.js';
import { withStage } from '../lib/stage.js';

export const title = 'The code index: building it, keeping it fresh, and searching it';

const COMMAND = fileURLToPath(new URL('../../dist/command/turnpike.js', import.meta.url));
const VERBS = 'load save refund cancel render parse validate merge export notify schedule archive'.split(' ');
const NOUNS = 'Order Invoice Customer Parcel Coupon Ledger Review Basket Payout Supplier Ticket Report Price'.split(
  ' ',
);

const pathOf = (file) => `package${file % 50}/module${Math.floor(file / 1000)}/file${file}.ts`;
const nameOf = (file, part) => `${VERBS[(file + part) % 12]}${NOUNS[(file * 7 + part) % 13]}V${file}x${part}`;

/** About 3 kB, in so few words that a common one is in every passage: the worst case for ranking. */
const sourceOf = (file) =>
  Array.from(
    { length: 10 },
    (_, part) => `/** Checks the record against the rules of the shop before anything is written. */
export async function ${nameOf(file, part)}(context, id) {
  const record = await context.store.find('${NOUNS[part]}', id);
  if (!record) throw new Error('Nothing has the id ' + id);
  return ${nameOf(file + 1, part)}(context, record.parentId);
}
`,
  ).join('\n');

function indexing(root, dataDir, expected) {
  const startedAt = performance.now();
  const args = [COMMAND, 'index', root, '--data-dir', dataDir];
  const output = execFileSync(process.execPath, args, { encoding: 'utf8', stdio: 'pipe' });
  ok(output.includes(expected), output);
  return (performance.now() - startedAt) / 1000;
}

async function searching(code) {
  const [source] = code.provider({ capabilities: { restricted: true, code: true } }, { chatId: 'bench' });
  const { tools } = await source.list();
  const call = async (name, input) => {
    const tool = tools.find((tool) => tool.name === name);
    return (await source.call(tool, input, {})).value.data;
  };
  const hitsFor = async (query) => (await call('search_code', { query })).hits;
  const cases = {
    'Search for an identifier': async (file) =>
      ok((await hitsFor(nameOf(file, 3))).some(({ path }) => path === pathOf(file))),
    'Search for words that every passage has': async () => strictEqual((await hitsFor('record store rules')).length, 8),
    'Read a file': async (file) =>
      ok((await call('read_code_file', { path: pathOf(file) })).content.startsWith(sourceOf(file))),
  };
  await cases['Read a file'](0);
  const rows = [];
  for (const [label, work] of Object.entries(cases)) {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    const samples = [];
    delay.enable();
    for (let round = 1; round <= 21; round++) {
      const startedAt = performance.now();
      await work(round * 97);
      samples.push(performance.now() - startedAt);
    }
    delay.disable();
    rows.push([label, figure(median(samples)), figure(delay.max / 1e6)]);
  }
  return table(['Call', 'Median ms', 'Longest pause of the event loop, ms'], rows);
}

export const run = ({ quick }) =>
  withStage(async (keep) => {
    const folder = mkdtempSync(join(tmpdir(), 'turnpike-bench-'));
    await keep({ stop: () => rmSync(folder, { recursive: true }) });
    const [root, dataDir] = [join(folder, 'repository'), join(folder, 'data')];
    const files = quick ? 5_000 : 50_000;
    let bytes = 0;
    for (let file = 0; file < files; file++) {
      const [path, text] = [join(root, pathOf(file)), sourceOf(file)];
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
      bytes += text.length;
    }
    writeFileSync(join(root, '.gitignore'), '.gitignore\ndist/\ncoverage/\n*.log\n');

    const count = files.toLocaleString('en');
    const runs = [
      ['First run', indexing(root, dataDir, `${count} added`)],
      ['Nothing changed', indexing(root, dataDir, `${count} unchanged`)],
    ];
    for (let file = 0; file < 100; file++) appendFileSync(join(root, pathOf(file)), '// Changed.\n');
    runs.push(['100 files changed', indexing(root, dataDir, '100 changed')]);

    const code = createCodeTools(dataDir, limitsSchema.parse({}).host, console);
    await keep({ stop: code.close });
    const rows = runs.map(([label, seconds]) => [label, figure(seconds), figure(seconds / runs[0][1])]);
    return [
      `${count} files of ${figure(bytes / 1e6)} MB make an index of ${figure(statSync(indexPath(dataDir)).size / 1e6)} MB.`,
      table(['`turnpike index`', 'Seconds', 'Times the first run’s'], rows),
      await searching(code),
    ].join('\n\n');
  });
