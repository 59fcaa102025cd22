import { indexPath } from '../tools/code-index/location.ts';
import type { IndexReport } from '../tools/code-index/update.ts';
import { figure, progressOn } from './progress.ts';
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
    const { updateIndex } = await import('../tools/code-index/update.ts');
    const { dataDir } = await configuredStorage(flags);
    const progress = progressOn(process.stderr, 'Indexing');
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

function summaryOf({ added, changed, unchanged, removed, omissions }: IndexReport): string[] {
  const listed = (counts: Record<string, number>) =>
    Object.entries(counts)
      .map(([what, count]) => `${figure(count)} ${what}`)
      .join(', ');
  const omitted: Record<string, number> = {};
  for (const { omitted: why } of omissions) omitted[why] = (omitted[why] ?? 0) + 1;
  return [
    `Files in the index: ${figure(added + changed + unchanged)} (${listed({ added, changed, unchanged, removed })}).`,
    ...(omissions.length > 0 ? [`Left out: ${listed(omitted)}. --verbose names them.`] : []),
  ];
}
