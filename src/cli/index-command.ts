import { configuredStorage, type StorageFlags, storageCommand } from './storage.ts';
import { printable } from './terminal/printable.ts';

interface Flags extends StorageFlags {
  verbose?: boolean;
}

export const indexCommand = storageCommand('index')
  .description('index a folder of source code for search_code and read_code_file')
  .argument('<dir>', 'the folder; it takes the place of whatever was indexed before')
  .option('-v, --verbose', 'name each file that is left out, and why')
  .action(async (folder: string, flags: Flags) => {
    const { indexPath } = await import('../tools/code-index/database.ts');
    const { progressOn, summaryOf } = await import('../tools/code-index/progress.ts');
    const { updateIndex } = await import('../tools/code-index/update.ts');
    const { dataDir } = await configuredStorage(flags);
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
