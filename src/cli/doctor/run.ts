import { pino } from 'pino';
import { createEgress } from '../../infra/egress/index.ts';
import { readVariable } from '../../infra/env.ts';
import { limitsSchema } from '../../infra/limits.ts';
import type { CallRequest } from '../../platform/apps/check/call.ts';
import { checkApp } from '../../platform/apps/check/check.ts';
import type { AppIdentity } from '../../platform/apps/token.ts';
import { settingsSchema } from '../../server/config/settings.ts';
import { createMcpClient } from '../../tools/mcp/index.ts';
import { slugify } from '../../tools/naming.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject, parseJson } from '../../util/json.ts';
import { httpUrlSchema, parseOrRefuse } from '../../util/validation.ts';
import { KEYS_PATH, startIssuer } from './issuer.ts';
import { showReport } from './print.ts';

/** Developers name their own server, so it may be anywhere that the egress door lets any request go. */
const ANY_NETWORK = ['0.0.0.0/0', '::/0'];

export interface DoctorOptions {
  issuer?: string;
  bind: string;
  port: number;
  clientId: string;
  name: string;
  shop: string;
  role: AppIdentity['visitor']['role'];
  env: AppIdentity['env'];
  call?: string;
  args?: string;
  json?: boolean;
  host?: boolean;
  openapi?: boolean;
  token?: string;
  baseUrl?: string;
}

/** Checks a server as an issuer of the doctor's own, prints the report, and resolves to whether it passed. */
export async function runDoctor(givenUrl: string, options: DoctorOptions): Promise<boolean> {
  const { clientId, shop, role, env } = options;
  const url = readUrl('The URL', givenUrl);
  const issuer = options.issuer && readUrl('--issuer', options.issuer).replace(/\/+$/, '');
  const call = readCall(options);
  const dataDir = settingsSchema.shape.dataDir.parse(readVariable(process.env, 'TURNPIKE_DATA_DIR'));
  const { port, sign, close } = await startIssuer({ ...options, dataDir });
  const identity: AppIdentity = {
    issuer: issuer || `http://127.0.0.1:${port}`,
    clientId,
    env,
    installationId: 'ins_doctor',
    visitor: { tenantId: shop, id: 'doctor', role },
  };

  const limits = limitsSchema.parse({});
  const egress = createEgress({ devNetworks: ANY_NETWORK, env: process.env });
  const mcp = createMcpClient({ egress, log: pino({ level: 'silent' }), cacheBytes: limits.catalogCacheBytes });
  try {
    const server = { mcp, url, slug: slugify(options.name), limits: limits.apps };
    const report = await checkApp({ ...server, identity, sign, tokenAdvice: tokenAdvice(identity) }, call);
    showReport(report, options);
    return report.ok;
  } finally {
    await mcp.close();
    await egress.close();
    close();
  }
}

export function readUrl(name: string, text: string): string {
  return parseOrRefuse(httpUrlSchema, text, 'invalid_setting', () => name);
}

export function readCall({ call: name, args }: DoctorOptions): CallRequest | undefined {
  const refuse = (message: string) => new TurnpikeError('invalid_setting', message);
  if (name === undefined && args !== undefined) throw refuse('--args needs --call, to name the tool.');
  const input = parseJson(args ?? '{}');
  if (!isObject(input)) throw refuse(`--args is ${args}. It must be a JSON object, quoted for your shell.`);
  return name === undefined ? undefined : { name, input };
}

const tokenAdvice = ({ issuer, clientId, env, visitor }: AppIdentity): string[] => [
  'The doctor signs with a key of its own. Start your server with these settings:',
  `  issuer       ${issuer}  (--issuer)`,
  `  keys         ${issuer}${KEYS_PATH}`,
  `  client id    ${clientId}  (--client-id)`,
  `  environment  ${env}  (--env)`,
  `  shop         ${visitor.tenantId}  (--shop)`,
];
