import { Command, Option } from 'commander';
import type { TerminalOptions } from './terminal/index.ts';

export const chatCommand = new Command('chat')
  .description('talk to the assistant in this terminal')
  .argument('[url]', "Turnpike's URL; by default, the demo or the server that was started in this folder")
  .option('-r, --resume [chat]', 'go on with a stored chat and its waiting cards; by default, the latest')
  .option('--model <id>', "one of the server's models")
  .addOption(new Option('--token <token>', 'an embed token, in place of minting one').env('TURNPIKE_TOKEN'))
  .optionsGroup('Whom to mint a token for:')
  .option('--shop, --tenant <id>', 'the tenant, which in the demo is a shop')
  .addOption(new Option('--role <role>', "the visitor's role").choices(['owner', 'staff']))
  .option('--visitor <id>', 'the visitor; by default, "terminal"')
  .option('--policy <name>', "one of the server's policies")
  .option('--mcp-url <url>', "the host's MCP server, to attach")
  .addOption(new Option('--mcp-token <token>', 'the token for that server').env('TURNPIKE_MCP_TOKEN'))
  .addOption(new Option('--api-token <token>', "the visitor's token for the host's APIs").env('TURNPIKE_API_TOKEN'))
  .action(async (url: string | undefined, options: TerminalOptions) => {
    const { chatInTerminal } = await import('./terminal/index.ts');
    process.exitCode = await chatInTerminal({ ...options, url });
  });
