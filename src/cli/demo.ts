import { Command, Option } from 'commander';
import { parsePort } from './port.ts';
import { closeOnSignal } from './signals.ts';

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
