import type { JsonObject } from '../../util/json.ts';
import { VERSION } from '../../util/version.ts';
import { ToolError } from '../functions/errors.ts';
import { Secrets } from '../mcp/secrets.ts';
import { expiredSource, HOST_TRAITS } from '../mcp/sources.ts';
import type { CallContext, CallOutcome, Source, Tool } from '../source.ts';
import type { SourceProvider } from '../sources.ts';
import type { Api } from './api.ts';
import { exchange } from './exchange.ts';
import { type ApiDeps, ApiLoader } from './loader.ts';
import { outcomeOf } from './outcome.ts';
import { type ApiRequest, buildRequest } from './request.ts';
import type { ApiSetting } from './settings.ts';

const USUAL_HEADERS = {
  accept: 'application/json, */*;q=0.5',
  'accept-encoding': 'identity',
  'user-agent': `turnpike/${VERSION}`,
};

/** The host's REST APIs, for each visitor who was minted with a token for them. */
export async function openApis(settings: readonly ApiSetting[], deps: ApiDeps): Promise<SourceProvider> {
  const apis = settings.map((setting, position) => ({ setting, loader: new ApiLoader(setting, position, deps) }));
  for (const { loader } of apis) await loader.open();

  return ({ hostApi }, { channel }) => {
    if (!hostApi) return [];
    if (hostApi === 'expired') return settings.map((setting) => expiredSource(identityOf(setting), channel));
    return apis.map(({ setting, loader }) => apiSource(setting, (signal) => loader.get(signal), hostApi.token, deps));
  };
}

const identityOf = ({ slug, name }: ApiSetting) => ({ id: `api:${slug}`, ruleName: 'host', traits: HOST_TRAITS, name });

export function apiSource(
  setting: ApiSetting,
  load: (signal: AbortSignal) => Promise<Api>,
  token: string,
  deps: ApiDeps,
): Source {
  // A turn keeps the version that it listed, so that a refresh cannot change a request after its checks.
  let api: Api;
  return {
    ...identityOf(setting),
    address: setting.baseUrl,
    resultChars: deps.limits.resultChars,
    async list({ signal }) {
      api ??= await load(signal);
      return api.listing;
    },
    // Nobody is asked about a call that cannot be sent.
    preview: (tool, input) => buildRequest(api, tool, input).then(() => ({})),
    call: (tool, input, context) => callOperation({ api, setting, token, ...deps }, tool, input, context),
  };
}

interface Caller extends ApiDeps {
  api: Api;
  setting: ApiSetting;
  token: string;
}

/** Never rejects. */
async function callOperation(
  { api, setting, token, egress, limits, log }: Caller,
  tool: Tool,
  input: JsonObject,
  { callId, signal, traceparent }: CallContext,
): Promise<CallOutcome> {
  let request: ApiRequest;
  try {
    request = await buildRequest(api, tool, input);
  } catch (error) {
    return { kind: 'failed', error: error instanceof ToolError ? error.message : 'The arguments could not be sent.' };
  }
  const { name, auth, baseUrl } = setting;
  const isRead = tool.mode === 'read';
  const headers = {
    ...USUAL_HEADERS,
    ...request.headers,
    ...setting.headers,
    ...(traceparent && { traceparent }),
    ...(!isRead && { 'idempotency-key': callId }),
    [auth.header]: auth.scheme ? `${auth.scheme} ${token}` : token,
  };
  const dispatcher = egress.dispatcher('internal', isRead ? 'usual' : 'brief');
  const send = () => exchange(dispatcher, { ...request, origin: api.origin, headers }, limits, signal);
  let reply = await send();
  // The server may have closed an idle connection just as it was reused.
  if (isRead && reply.status === 0 && reply.failure?.code === 'dropped') reply = await send();

  const secrets = new Secrets(baseUrl);
  secrets.addIfCredential('token', token);
  for (const [header, value] of Object.entries(setting.headers)) secrets.addIfCredential(header, value);
  const replyHeaders = api.endpoints.get(tool.originalName)?.replyHeaders ?? [];
  const outcome = await outcomeOf(reply, { name, isRead, path: request.path, replyHeaders, secrets });
  const { status, failure } = reply;
  if (outcome.kind !== 'ok' && failure?.code !== 'stopped' && (status < 400 || status >= 500 || status === 401)) {
    const fields = { source: identityOf(setting).id, tool: tool.name, callId, outcome: outcome.kind };
    log.warn({ ...fields, status, detail: failure?.message }, 'a call failed');
  }
  return outcome;
}
