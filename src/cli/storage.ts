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

/** Finds the data as `turnpike serve` would, without requiring other settings such as a model. */
export async function configuredStorage(flags: StorageFlags): Promise<{ dataDir: string; databaseUrl?: string }> {
  const { readSettingsFile, resolveLocation } = await import('../server/config/load.ts');
  const { env } = process;
  return resolveLocation({ dataDir: flags.dataDir || undefined }, env, readSettingsFile(env, flags.config));
}

/** Says where to find the secret and host key, without which a copy of the database is unusable. */
export const secretsNote = (dataDir: string): string =>
  `If you never set them, they are in the files "secret" and "host-api-key" in ${dataDir}.`;
