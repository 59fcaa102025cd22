import { Command } from 'commander';
import { printable } from '../terminal/printable.ts';

interface Flags {
  config?: string;
  dataDir?: string;
  verbose?: boolean;
}

export const indexCommand = new Command('index')
  .description('index a folder of source code for search_code and read_code_file')
  .argument('<dir>', 'the folder; it takes the place of whatever was indexed before')
  .option('-c, --config <file>', 'find the data directory in this file in place of turnpike.yaml')
  .option('--data-dir <dir>', "the server's data directory, if no setting names it here")
  .option('-v, --verbose', 'name each file that is left out, and why')
  .action(async (folder: string, flags: Flags) => {
    const { indexPath } = await import('../code/database.ts');
    const { progressOn, summaryOf } = await import('../code/progress.ts');
    const { updateIndex } = await import('../code/update.ts');
    const dataDir = flags.dataDir || (await configuredDataDir(flags.config));
    const progress = progressOn(process.stderr);
    try {
      const report = updateIndex(folder, dataDir, progress.update);
      progress.clear();
      const details = flags.verbose ? report.omissions.map(({ path, omitted }) => `${omitted}: ${path}`) : [];
      for (const line of [...details, ...summaryOf(report), `Saved in ${indexPath(dataDir)}`]) {
        console.log(printable(line));
      }
    } finally {
      progress.clear();
    }
  });

/** Where `turnpike serve` would look. The other settings, such as a model, are not needed here. */
async function configuredDataDir(config?: string): Promise<string> {
  const { readSettingsFile, readVariable } = await import('../config/load.ts');
  const { settingsSchema } = await import('../config/settings.ts');
  const { parseOrRefuse } = await import('../validation.ts');
  const dataDir = readVariable(process.env, 'TURNPIKE_DATA_DIR') ?? readSettingsFile(process.env, config).dataDir;
  return parseOrRefuse(settingsSchema.shape.dataDir, dataDir, 'invalid_setting', () => 'dataDir');
}
