import { Command, Option } from 'commander';
import { parsePort } from '../port.ts';
import type { DoctorOptions } from './run.ts';

export const doctorCommand = new Command('doctor')
  .description("check your app's MCP server the way Turnpike will use it")
  .argument('<url>', "the server's MCP endpoint")
  .option('--call <tool>', 'really call this tool, once; otherwise none is called')
  .option('--args <json>', "that call's arguments")
  .option('--name <name>', "the app's name, which prefixes its tools", 'app')
  .option('--json', 'print the report as JSON')
  .optionsGroup('What the tokens say:')
  .addOption(new Option('--client-id <id>', 'the audience').env('TURNPIKE_CLIENT_ID').default('app_doctor'))
  .option('--shop <id>', 'the tenant', 'doctor-shop')
  .addOption(new Option('--role <role>', "the visitor's role").choices(['owner', 'staff']).default('owner'))
  .addOption(
    new Option('--env <env>', 'production also demands a public https URL')
      .choices(['development', 'production'])
      .default('development'),
  )
  .optionsGroup("Where your server fetches the doctor's keys:")
  .option('--port <port>', 'serve them on this port', parsePort, 8790)
  .option('--bind <address>', 'and this address', '127.0.0.1')
  .option('--issuer <url>', 'how the server reaches that, if not as http://127.0.0.1:<port>')
  .action(async (url: string, options: DoctorOptions) => {
    const { runDoctor } = await import('./run.ts');
    process.exitCode = (await runDoctor(url, options)) ? 0 : 1;
  });
