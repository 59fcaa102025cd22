import { createEgress } from '../../infra/egress/index.ts';
import { readVariable } from '../../infra/env.ts';
import { limitsSchema } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import type { CallRequest } from '../../platform/apps/check/call.ts';
import { checkApp } from '../../platform/apps/check/check.ts';
import type { Report } from '../../platform/apps/check/report.ts';
import type { AppIdentity } from '../../platform/apps/token.ts';
import { settingsSchema } from '../../server/config/settings.ts';
import { createMcpClient } from '../../tools/mcp/index.ts';
import { slugify } from '../../tools/naming.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject, parseJson } from '../../util/json.ts';
import { httpUrlSchema, parseOrRefuse } from '../../util/validation.ts';
import { printableJson } from '../terminal/printable.ts';
import { Screen } from '../terminal/screen.ts';
import { KEYS_PATH, startIssuer } from './issuer.ts';
import { printReport } from './print.ts';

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
  const { log, firstFailure } = failureLog();
  const mcp = createMcpClient({ egress, log, cacheBytes: limits.catalogCacheBytes });
  try {
    const report = await checkApp({ mcp, url, slug: slugify(options.name), identity, sign, limits: limits.apps }, call);
    const advice = report.tools.length === 0 ? adviceOn(report, identity, firstFailure()) : [];
    const screen = new Screen();
    if (options.json) for (const line of printableJson({ ...report, advice })) screen.line(line);
    else {
      printReport(screen, report);
      for (const line of advice) screen.line(line);
    }
    return report.ok;
  } finally {
    await mcp.close();
    await egress.close();
    close();
  }
}

function readUrl(name: string, text: string): string {
  return parseOrRefuse(httpUrlSchema, text, 'invalid_setting', () => name);
}

function readCall({ call: name, args }: DoctorOptions): CallRequest | undefined {
  const refuse = (message: string) => new TurnpikeError('invalid_setting', message);
  if (name === undefined && args !== undefined) throw refuse('--args needs --call, to name the tool.');
  const input = parseJson(args ?? '{}');
  if (!isObject(input)) throw refuse(`--args is ${args}. It must be a JSON object, quoted for your shell.`);
  return name === undefined ? undefined : { name, input };
}

interface Logged {
  reason?: string;
  status?: number;
  said?: string;
  redirectsTo?: string;
}

/** The MCP client gives the details of a failure only to its log, so the doctor reads them there. */
function failureLog(): { log: Log; firstFailure(): Logged } {
  let first: Logged | undefined;
  const ignore = () => {};
  const warn = (fields: unknown) => {
    first ??= fields as Logged;
  };
  return { log: { debug: ignore, info: ignore, error: ignore, warn }, firstFailure: () => first ?? {} };
}

/** What to try when no list could be had. */
function adviceOn({ checks }: Report, identity: AppIdentity, { reason, status = 0, said, redirectsTo }: Logged) {
  const lines = said ? [`The server said: ${said}`] : [];
  if (redirectsTo) return [`It redirects to ${redirectsTo}. Use that URL.`];
  if (reason === 'unreachable') {
    const demand = identity.env === 'production' ? ' In production that must be public, and https.' : '';
    return [`Is the server running at this address?${demand}`];
  }
  if (status === 404 || status === 405) return [...lines, "Give the MCP endpoint's whole URL, often ending in /mcp."];
  if (checks[0]?.code !== 'source_unauthorized' && status < 500) return lines;
  return [
    ...lines,
    'The doctor signs with a key of its own. Start your server with these settings; its log may say what it refused.',
    `  issuer       ${identity.issuer}  (--issuer)`,
    `  keys         ${identity.issuer}${KEYS_PATH}`,
    `  client id    ${identity.clientId}  (--client-id)`,
    `  environment  ${identity.env}  (--env)`,
    `  shop         ${identity.visitor.tenantId}  (--shop)`,
  ];
}
