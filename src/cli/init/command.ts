import { Command } from 'commander';
import type { InitOptions } from './answers.ts';

export const initCommand = new Command('init')
  .description('write turnpike.yaml for your product, asking for what the options leave out')
  .option('--model <id>', 'such as anthropic/claude-sonnet-5-5')
  .option('--spec <file or URL>', "your API's OpenAPI document")
  .option('--base-url <url>', 'where that API runs; by default, where the document says')
  .option('--mcp-url <url>', 'your MCP server, in place of a document or beside it')
  .option('--help-folder <folder>', 'your help articles')
  .option('--help-url <url>', 'where those are published, for citations to link to')
  .option('--origin <url>', "where your pages are served; by default, the API's origin")
  .option('--name <name>', "your product's name, for cards; by default, the document's title")
  .option('--force', 'replace a turnpike.yaml that is there')
  .action(async (options: InitOptions) => {
    const { runInit } = await import('./run.ts');
    await runInit(options);
  });
