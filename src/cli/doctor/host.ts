import { resolve } from 'node:path';
import { pino } from 'pino';
import { createEgress, type Egress } from '../../infra/egress/index.ts';
import { readVariable } from '../../infra/env.ts';
import { checkCall } from '../../platform/apps/check/call.ts';
import { type Check, checksOf, passes, type Report } from '../../platform/apps/check/report.ts';
import { readSettingsFile, resolveTools } from '../../server/config/load.ts';
import { adviceOn } from '../../tools/mcp/advice.ts';
import { createMcpClient } from '../../tools/mcp/index.ts';
import { HOST_TRAITS } from '../../tools/mcp/sources.ts';
import { DocumentProblem } from '../../tools/openapi/document.ts';
import { ApiLoader } from '../../tools/openapi/loader.ts';
import { apiSchema, isUrl } from '../../tools/openapi/settings.ts';
import { apiSource } from '../../tools/openapi/source.ts';
import { type Source, SourceError } from '../../tools/source.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { bearerTokenSchema, parseOrRefuse } from '../../util/validation.ts';
import { checkHostTools, type Marks } from './host-tools.ts';
import { showReport } from './print.ts';
import { type DoctorOptions, readCall, readUrl } from './run.ts';

const check = checksOf('tools');
const log = pino({ level: 'silent' });
/** Stands in where a document is only read, so nothing is sent there. */
const NO_BASE_URL = 'http://base-url.invalid';

const API_MARKS: Marks = {
  readOnly: 'x-turnpike-read-only: true, or list it under readOnly',
  write: 'x-turnpike-read-only: false, or list it under writes',
  trusted: 'x-turnpike-results: trusted, or a rule',
};
const MCP_MARKS: Marks = {
  readOnly: 'readOnlyHint: true',
  write: 'readOnlyHint: false',
  trusted: '_meta: {"turnpike/results": "trusted"}, or a rule',
};

interface Examination {
  options: DoctorOptions;
  settings: ReturnType<typeof resolveTools>;
  egress: Egress;
}

/** Checks the host's own API or MCP server under the settings in this folder, and resolves to whether it passed. */
export async function runHostDoctor(kind: 'api' | 'mcp', target: string, options: DoctorOptions): Promise<boolean> {
  const settings = resolveTools(process.env, readSettingsFile(process.env));
  const egress = createEgress({ devNetworks: [], env: process.env });
  try {
    const report = await (kind === 'api' ? checkApi : checkServer)(target, { options, settings, egress });
    showReport(report, options);
    return report.ok;
  } finally {
    await egress.close();
  }
}

function tokenFrom({ token }: DoctorOptions, variable: string): string | undefined {
  const given = token ?? readVariable(process.env, variable);
  return parseOrRefuse(bearerTokenSchema.optional(), given, 'invalid_setting', () => '--token');
}

const failed = (code: string, message: string, advice: string[] = []): Report => ({
  ok: false,
  checks: [check('error', code, message)],
  tools: [],
  advice,
});

async function checkApi(spec: string, examination: Examination): Promise<Report> {
  const { options, settings, egress } = examination;
  const placeOf = (one: string) => (isUrl(one) ? one : resolve(one));
  const index = settings.apis.findIndex((api) => placeOf(api.spec) === placeOf(spec));
  const given = { name: 'The API', spec, baseUrl: options.baseUrl ?? NO_BASE_URL };
  const plain = parseOrRefuse(apiSchema, given, 'invalid_setting');
  const setting = { ...plain, ...settings.apis[index], ...(options.baseUrl && { baseUrl: plain.baseUrl }) };
  const token = tokenFrom(options, 'TURNPIKE_API_TOKEN');
  if (options.call !== undefined && (!token || setting.baseUrl === NO_BASE_URL)) {
    throw new TurnpikeError(
      'invalid_setting',
      '--call needs --base-url, and a token in TURNPIKE_API_TOKEN or --token.',
    );
  }

  const deps = { egress, limits: settings.limits.host, log };
  try {
    const api = await new ApiLoader(setting, index, deps).read();
    const source = apiSource(setting, async () => api, token ?? '', deps);
    const idle = api.idlePatterns.map((pattern) =>
      check('warning', 'idle_pattern', `"${pattern}" matches no operation.`),
    );
    return await checkSource(source, API_MARKS, idle, examination);
  } catch (error) {
    if (!(error instanceof DocumentProblem)) throw error;
    return failed('document_unusable', `The document ${error.message}.`);
  }
}

async function checkServer(givenUrl: string, examination: Examination): Promise<Report> {
  const { options, settings, egress } = examination;
  const url = readUrl('The URL', givenUrl);
  const token = tokenFrom(options, 'TURNPIKE_MCP_TOKEN');
  const mcp = createMcpClient({ egress, log, cacheBytes: settings.limits.catalogCacheBytes });
  const sourceWith = (bearer = '') =>
    mcp.source({
      id: 'host',
      ruleName: 'host',
      traits: HOST_TRAITS,
      name: 'The server',
      url,
      reach: 'internal',
      limits: settings.limits.host,
      keepSession: false,
      scope: bearer,
      headers: (): Record<string, string> => (bearer ? { authorization: `Bearer ${bearer}` } : {}),
    });
  try {
    return await checkSource(sourceWith(token), MCP_MARKS, [], examination);
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    const needsToken = error.code === 'source_unauthorized';
    const advice = needsToken ? ["Give one user's token in TURNPIKE_MCP_TOKEN or --token."] : [];
    return failed(error.code, error.message, [...adviceOn(error), ...advice]);
  } finally {
    await mcp.close();
  }
}

async function checkSource(source: Source, marks: Marks, more: Check[], examination: Examination): Promise<Report> {
  const { rules, limits } = examination.settings;
  const request = readCall(examination.options);
  const listing = await source.list({ signal: new AbortController().signal, fresh: true });
  const { tools, checks } = checkHostTools(source, listing, { rules, limits: limits.host, marks });
  const offered = listing.tools.filter(({ name }) => tools.some((tool) => tool.name === name));
  const startedAt = performance.now();
  const reached = { source: source as Required<Source>, measure: () => ({ tookMs: performance.now() - startedAt }) };
  const called = request && (await checkCall(reached, limits.host, offered, request));
  const all = [...checks, ...more, ...(called?.checks ?? [])];
  return { ...called, ok: passes(all), checks: all, tools, advice: [] };
}
