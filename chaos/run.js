import { Command, InvalidArgumentError, Option } from 'commander';
import { BREAKAGES } from './lib/build.js';
import { trial } from './lib/trial.js';

const DATABASES = ['sqlite', 'postgres'];
const SHOWN_FINDINGS = 20;

function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

const { database, broken, ...size } = new Command('npm run chaos --')
  .description('strike Turnpike with faults under load, and check that nothing was lost or done twice')
  .addOption(new Option('--database <name>', 'only this one').choices(DATABASES))
  .option('--writes <count>', 'approved writes, at least', count, 10_000)
  .option('--faults <count>', 'faults', count, 200)
  .option('--seed <text>', 'decides the faults, the writes and the decisions', '1')
  .option('--broken', 'show instead that the checks catch broken builds')
  .parse()
  .opts();

async function isClean(database) {
  console.log(`\n## ${database}, seed ${size.seed}\n`);
  const onProgress = (faults, writes) => faults % 20 === 0 && console.error(`${faults} faults, ${writes} writes`);
  const { findings, counts, faults } = await trial({ ...size, database, onProgress });
  console.log('| | Count |\n|---|---|');
  for (const row of Object.entries({ ...counts, ...faults, Findings: findings.length })) {
    console.log(`| ${row.join(' | ')} |`);
  }
  for (const finding of findings.slice(0, SHOWN_FINDINGS)) console.log(finding.join(': '));
  return findings.length === 0;
}

async function isCaught([name, breakage]) {
  const { findings } = await trial({ ...size, database: database ?? 'sqlite', writes: 300, faults: 3, breakage });
  const found = findings.filter(([kind]) => kind === breakage.finding).length;
  console.log(`A build that ${name}: ${found > 0 ? `caught (${breakage.finding} × ${found})` : 'NOT CAUGHT'}`);
  return found > 0;
}

const [cases, passes] = broken ? [Object.entries(BREAKAGES), isCaught] : [database ? [database] : DATABASES, isClean];
for (const each of cases) if (!(await passes(each))) process.exitCode = 1;
