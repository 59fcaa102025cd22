import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';

const namesIn = (folder) => readdirSync(join(import.meta.dirname, folder)).map((file) => basename(file, '.js'));

const USAGE = `Usage: npm run bench -- [scenario…] [--target name]… [--quick] [--profile]
  Scenarios: ${namesIn('scenarios').join(', ')}
  Targets:   ${namesIn('targets').join(', ')}
  --quick    a few short rounds, for rough figures
  --profile  also profile Turnpike, in a round of its own
  --search-data <folder>  score tool search on its tools.json and queries.jsonl
  --embedding-model <id>  score hybrid search too, with this model`;

function choose(folder, asked = []) {
  const known = namesIn(folder);
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown) throw new Error(`"${unknown}" is not among the ${folder}.`);
  return asked.length > 0 ? asked : known;
}

function readArguments() {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: {
        quick: { type: 'boolean' },
        profile: { type: 'boolean' },
        target: { type: 'string', multiple: true },
        'search-data': { type: 'string' },
        'embedding-model': { type: 'string' },
      },
    });
    const targets = new Set(['turnpike', ...choose('targets', values.target)]);
    return { ...values, named: positionals, scenarios: choose('scenarios', positionals), targets: [...targets] };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

const { named, scenarios, targets, quick = false, profile = false, ...options } = readArguments();
const kind = quick ? 'A quick run, so the figures are rough' : 'A full run';
console.log(`${kind}: ${new Date().toISOString().slice(0, 10)}, Node ${process.versions.node}, ${cpus()[0].model}.`);
for (const name of scenarios) {
  const scenario = await import(`./scenarios/${name}.js`);
  if (scenario.onlyWhenNamed && !named.includes(name)) continue;
  console.log(`\n### ${scenario.title}\n`);
  console.log(await scenario.run({ name, targets, quick, profile, options }));
}
