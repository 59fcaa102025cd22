import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { figure, median, spread, table } from './lib/report.js';
import { TARGETS } from './targets/index.js';

const SCENARIOS = readdirSync(join(import.meta.dirname, 'scenarios')).map((file) => basename(file, '.js'));
/** The others run only when named. */
const WITH_GOALS = ['a', 'b', 'interfaces', 'apps', 'wires', 'streams', 'start'];
const RESULTS = join(import.meta.dirname, 'results');

const USAGE = `Usage: npm run bench -- [scenario…] [--target name]… [--quick] [--profile]
  Scenarios: ${SCENARIOS.join(', ')}
  Targets:   ${Object.keys(TARGETS).join(', ')}
  --quick    a few short rounds, for rough figures
  --profile  also profile Turnpike, in a round of its own
  --postgres-bin <folder>  where initdb and postgres are
  --minutes <n>  how long the soak lasts
  --search-data <folder>  score tool search on its tools.json and queries.jsonl
  --knowledge-data <folder>  score knowledge on its articles.json and questions.jsonl
  --injection-data <folder>  where AgentDojo's suites.json is
  --embedding-model <id>  score hybrid search too, with this model`;

function choose(what, known, asked = []) {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown) throw new Error(`"${unknown}" is not among the ${what}.`);
  return asked.length > 0 ? asked : undefined;
}

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        quick: { type: 'boolean' },
        profile: { type: 'boolean' },
        target: { type: 'string', multiple: true },
        'postgres-bin': { type: 'string', default: '/usr/lib/postgresql/15/bin' },
        minutes: { type: 'string', default: '20' },
        'search-data': { type: 'string' },
        'knowledge-data': { type: 'string' },
        'injection-data': { type: 'string' },
        'embedding-model': { type: 'string' },
      },
    });
    const known = Object.keys(TARGETS);
    const targets = new Set(['turnpike', ...(choose('targets', known, values.target) ?? known)]);
    return { ...values, scenarios: choose('scenarios', SCENARIOS, positionals) ?? WITH_GOALS, targets: [...targets] };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { scenarios, targets, quick = false, profile = false, ...options } = readArguments();
const kind = quick ? 'A quick run, so the figures are rough' : 'A full run';
const heading = `${kind}: ${new Date().toISOString().slice(0, 10)}, Node ${process.versions.node}, ${cpus()[0].model}.`;
const sections = [];
const goals = [];

/** The median of `values` is to be no more than `limit`. */
function goal(measure, values, limit) {
  const met = !values.some(Number.isNaN) && median(values) <= limit;
  goals.push([measure, spread(values), figure(limit), met ? 'yes' : 'no']);
}
const goalTable = () => (goals.length > 0 ? [table(['Measure', 'Result', 'Goal, at most', 'Met'], goals)] : []);

mkdirSync(RESULTS, { recursive: true });
const save = (file, text) => writeFileSync(join(RESULTS, file), text);

console.log(heading);
for (const name of scenarios) {
  const { title, run } = await import(`./scenarios/${name}.js`);
  const startedAt = performance.now();
  const result = await run({ name, targets, quick, profile, options, goal, save }).catch((error) => {
    console.error(error);
    process.exitCode = 1;
    return `This scenario failed: ${error.message.split('\n')[0]}`;
  });
  sections.push(`### ${title}\n\n${result}`);
  console.log(`\n${sections.at(-1)}\n`);
  console.error(`(${name} took ${Math.round((performance.now() - startedAt) / 1000)} s)`);
  save(
    `${scenarios === WITH_GOALS ? 'goals' : scenarios.join('+')}.md`,
    `${[heading, ...goalTable(), ...sections].join('\n\n')}\n`,
  );
}
console.log(...goalTable());
// Requests to a target that failed may still be open.
process.exit();
