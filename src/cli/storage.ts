import { Command } from 'commander';

export interface StorageFlags {
  config?: string;
  dataDir?: string;
}

/** A command that works on the server's data. */
export function storageCommand(name: string): Command {
  return new Command(name)
    .option('-c, --config <file>', 'find the data in this file in place of turnpike.yaml')
    .option('--data-dir <dir>', "the server's data directory, if no setting names it here");
}

/** Where `turnpike serve` would look. The other settings, such as a model, are not needed here. */
export async function configuredStorage(flags: StorageFlags): Promise<{ dataDir: string; databaseUrl?: string }> {
  const { readSettingsFile, resolveLocation } = await import('../server/config/load.ts');
  const { env } = process;
  return resolveLocation({ dataDir: flags.dataDir || undefined }, env, readSettingsFile(env, flags.config));
}

/** What the database is of no use without. */
export const secretsNote = (dataDir: string): string =>
  `If you never set them, they are in the files "secret" and "host-api-key" in ${dataDir}.`;
