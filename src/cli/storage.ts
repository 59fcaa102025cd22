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
  const { readSettingsFile, readVariable } = await import('../config/load.ts');
  const { settingsSchema } = await import('../config/settings.ts');
  const { parseOrRefuse } = await import('../validation.ts');
  const { env } = process;
  const file = readSettingsFile(env, flags.config);
  const dir = flags.dataDir || (readVariable(env, 'TURNPIKE_DATA_DIR') ?? file.dataDir);
  const url = readVariable(env, 'TURNPIKE_DATABASE_URL') ?? file.databaseUrl;
  const { dataDir, databaseUrl } = settingsSchema.shape;
  return {
    dataDir: parseOrRefuse(dataDir, dir, 'invalid_setting', () => 'TURNPIKE_DATA_DIR'),
    databaseUrl: parseOrRefuse(databaseUrl, url, 'invalid_setting', () => 'TURNPIKE_DATABASE_URL'),
  };
}

/** What the database is of no use without. */
export const secretsNote = (dataDir: string): string =>
  `If you never set them, they are in the files "secret" and "host-api-key" in ${dataDir}.`;
