import { Command } from 'commander';
import { noteUnreadEnvFile } from './env-file.ts';
import { closeOnSignal } from './signals.ts';

async function keepOutputFromBlocking(): Promise<void> {
  const { surviveWriteErrors } = await import('../infra/log-output.ts');
  for (const stream of [process.stdout, process.stderr]) {
    surviveWriteErrors(stream);
    // Node waits for a terminal, even a paused one, and has no public way to turn that off.
    if (stream.isTTY) (stream as unknown as { _handle: { setBlocking(on: boolean): void } })._handle.setBlocking(false);
  }
}

export const serveCommand = new Command('serve')
  .description('run the server, configured by TURNPIKE_* variables and turnpike.yaml')
  .option('-c, --config <file>', 'read this file in place of turnpike.yaml')
  .action(async ({ config }: { config?: string }) => {
    await keepOutputFromBlocking();
    await noteUnreadEnvFile();
    const { createTurnpike } = await import('../server/turnpike.ts');
    const turnpike = await createTurnpike({ configFile: config ?? true });
    closeOnSignal(turnpike.close);
    await turnpike.listen();
  });
