import { Command, InvalidArgumentError, Option } from 'commander';
import { closeOnSignal } from './signals.ts';

function parsePort(text: string): number {
  if (/^\s*\d+\s*$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('It must be a whole number from 0 to 65535.');
}

export const demoCommand = new Command('demo')
  .description('run Turnpike inside a small sample shop; it needs no key and no service')
  .addOption(
    new Option('-p, --port <port>', 'serve on this port').env('TURNPIKE_PORT').default(8787).argParser(parsePort),
  )
  .action(async ({ port }: { port: number }) => {
    const { startDemo } = await import('../../demo/start.ts');
    const demo = await startDemo(port);
    closeOnSignal(demo.close);
    console.log(demo.welcome);
  });
