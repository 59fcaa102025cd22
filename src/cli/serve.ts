import { Command } from 'commander';
import { noteUnreadEnvFile } from './env-file.ts';
import { closeOnSignal } from './signals.ts';

export const serveCommand = new Command('serve')
  .description('run the server, configured by TURNPIKE_* variables and turnpike.yaml')
  .option('-c, --config <file>', 'read this file in place of turnpike.yaml')
  .action(async ({ config }: { config?: string }) => {
    await noteUnreadEnvFile();
    const { createTurnpike } = await import('../server/turnpike.ts');
    const turnpike = await createTurnpike({ configFile: config ?? true });
    closeOnSignal(turnpike.close);
    await turnpike.listen();
  });
