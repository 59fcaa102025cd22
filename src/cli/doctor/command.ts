import { existsSync } from 'node:fs';
import { Command, Option } from 'commander';
import { parsePort } from '../port.ts';
import type { DoctorOptions } from './run.ts';

const DOCUMENT_PATH = /(\.(json|ya?ml)|\/(openapi|swagger|api-docs)\/?)([?#]|$)/i;

/** What of the host's own the target is. Anything else is an app's server. */
function hostPartOf(target: string, { openapi, baseUrl, host, token }: DoctorOptions): 'api' | 'mcp' | undefined {
  if (openapi || baseUrl || DOCUMENT_PATH.test(target.trim()) || existsSync(target)) return 'api';
  return host || token ? 'mcp' : undefined;
}

export const doctorCommand = new Command('doctor')
  .description("check an OpenAPI document, your product's MCP server or an app's, the way Turnpike will use it")
  .argument('<target>', "the document's file or URL, or the server's MCP endpoint")
  .option('--call <tool>', 'really call this tool, once; otherwise none is called')
  .option('--args <json>', "that call's arguments")
  .option('--json', 'print the report as JSON')
  .optionsGroup('For your own product:')
  .option('--host', "the MCP server is your product's, and not an app's")
  .option('--openapi', 'the URL is a document, though it does not look like one')
  .option('--token <token>', "one user's token; by default, TURNPIKE_MCP_TOKEN or TURNPIKE_API_TOKEN")
  .option('--base-url <url>', 'where the API runs, for --call; by default, what turnpike.yaml says')
  .optionsGroup('For an app, and what its tokens say:')
  .option('--name <name>', "the app's name, which prefixes its tools", 'app')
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
  .action(async (target: string, options: DoctorOptions) => {
    const part = hostPartOf(target, options);
    const passed = part
      ? await (await import('./host.ts')).runHostDoctor(part, target.trim(), options)
      : await (await import('./run.ts')).runDoctor(target, options);
    process.exitCode = passed ? 0 : 1;
  });
