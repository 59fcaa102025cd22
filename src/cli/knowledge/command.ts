import { Command } from 'commander';
import type { SyncOptions } from './sync.ts';

const sync = new Command('sync')
  .description("make a running Turnpike's articles match a folder or a sitemap")
  .argument('<source>', 'a folder of documents, or the URL of a sitemap')
  .option('--base-url <url>', "where the folder's articles are published, for citations to link to")
  .option('--extension <suffix>', 'what published pages end in, such as .html; by default, nothing')
  .option('--tenant <id>', "sync this tenant's own articles, not those for every tenant")
  .option('--server <url>', "Turnpike's URL; by default, the server that was started in this folder")
  .option('--keep', 'delete no article that the source lacks')
  .option('--dry-run', 'say what would change, and change nothing')
  .action(async (source: string, options: SyncOptions) => {
    const { syncKnowledge } = await import('./sync.ts');
    process.exitCode = await syncKnowledge(source, options);
  });

export const knowledgeCommand = new Command('knowledge')
  .description('manage the articles that the assistant searches and cites')
  .addCommand(sync);
