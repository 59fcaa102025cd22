import { Command, InvalidArgumentError } from 'commander';
import type { EvalOptions } from './index.ts';
import type { SaveOptions } from './save.ts';

const wholeNumberUpTo = (max: number) => (text: string) => {
  if (/^\d+$/.test(text.trim()) && Number(text) >= 1 && Number(text) <= max) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from 1 to ${max}.`);
};

export const evalCommand = new Command('eval')
  .description('test the assistant on cases in YAML, with recorded tool results; it sends no call')
  .argument('[files...]', 'files or folders of cases; by default, the folder "evals"')
  .option('-c, --config <file>', 'a YAML file in place of turnpike.yaml, or a module that exports options')
  .option('--compare <file>', 'a second configuration, to run side by side')
  .option('--model <id>', 'use this model alone; repeat it to compare models', (id, ids?: string[]) => [
    ...(ids ?? []),
    id,
  ])
  .option('--demo', "start from the demo's settings and, by default, its cases")
  .option('--repeat <times>', 'run each case this often', wholeNumberUpTo(1_000), 3)
  .option('--pass-rate <percent>', "the share of a case's runs that must pass", wholeNumberUpTo(100), 100)
  .option('--concurrency <runs>', 'runs at once', wholeNumberUpTo(64), 4)
  .option('--judge <id>', 'the model that judges rubrics; by default, the first that is configured')
  .option('--no-judge', 'leave rubrics unchecked')
  .option('--junit <file>', 'write a JUnit report')
  .option('--mcp-url <url>', 'take the definitions of tools from your MCP server; its token is TURNPIKE_MCP_TOKEN')
  .action(async (files: string[], options: EvalOptions) => {
    const { evaluate } = await import('./index.ts');
    process.exitCode = await evaluate(files, options);
  });

export const saveCaseCommand = new Command('save-case')
  .description('save a conversation as a case for "turnpike eval"')
  .argument('<tenant>')
  .argument('<visitor>')
  .argument('<chat>')
  .option('--message <id>', 'the answer to test; by default, the last that was rated down, or else the last')
  .option('-o, --output <file>', 'where to write it; by default, a new file in the folder "evals"')
  .option('--server <url>', "Turnpike's URL; by default, the demo or the server that was started in this folder")
  .action(async (tenant: string, visitor: string, chat: string, options: SaveOptions) => {
    const { saveCase } = await import('./save.ts');
    console.log(await saveCase({ tenant, visitor, chat }, options));
  });
