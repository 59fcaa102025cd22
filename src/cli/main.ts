#!/usr/bin/env node
import { Command } from 'commander';
import { TurnpikeError } from '../util/errors.ts';
import { VERSION } from '../util/version.ts';
import { backupCommand } from './backup.ts';
import { chatCommand } from './chat.ts';
import { copyDbCommand } from './copy-db.ts';
import { demoCommand } from './demo.ts';
import { doctorCommand } from './doctor/command.ts';
import { evalCommand, saveCaseCommand } from './eval/command.ts';
import { indexCommand } from './index-command.ts';
import { initCommand } from './init/command.ts';
import { knowledgeCommand } from './knowledge/command.ts';
import { restoreCommand } from './restore.ts';
import { serveCommand } from './serve.ts';
import { printableProse } from './terminal/printable.ts';

// A command imports what it runs only when it is chosen, so that all of them start quickly.
const program = new Command('turnpike')
  .description('The runtime behind the AI assistant in your product.')
  .version(VERSION)
  .addCommand(initCommand)
  .addCommand(demoCommand)
  .addCommand(serveCommand)
  .addCommand(indexCommand)
  .addCommand(knowledgeCommand)
  .addCommand(chatCommand)
  .addCommand(doctorCommand)
  .addCommand(evalCommand)
  .addCommand(saveCaseCommand)
  .addCommand(backupCommand)
  .addCommand(restoreCommand)
  .addCommand(copyDbCommand);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof TurnpikeError)) throw error;
  program.error(`turnpike: ${printableProse(error.message)}`);
}
