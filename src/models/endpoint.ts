import { type Env, readVariable } from '../infra/env.ts';
import { TurnpikeError } from '../util/errors.ts';
import type { HostedSetting, Provider } from './settings.ts';

export interface Endpoint {
  /** Its path has no trailing slash. */
  baseUrl: URL;
  apiKey: string | undefined;
  /** The operator's own headers, with lower-case names. */
  headers: Record<string, string>;
  /** What must not reach the log if a server's error quotes it. */
  secrets: string[];
  region?: string;
  project?: string;
}

interface Place {
  name: string;
  region?: string;
  project?: string;
  env: Env;
}

interface Variables {
  keys: string[];
  /** Whether the provider may need no key, or can sign in without one. */
  keyIsOptional?: boolean;
  urls: string[];
  /** A provider that lists variables for a region or a project needs one. */
  regions?: string[];
  projects?: string[];
  vendorUrl?(place: Place): string | undefined;
  /** Completes the path of a base URL. */
  apiPath(path: string, place: Place): string;
}

// Anthropic's and Google's own SDKs append the version to any base URL; OpenAI's expects it to be there.
const endingInVersion = (version: string) => (path: string) => (/\/v\d\w*$/.test(path) ? path : path + version);
const versionIfBare = (path: string) => path || '/v1';

export const isClaude = (name: string): boolean => /claude/i.test(name);

const VARIABLES: Record<Provider, Variables> = {
  anthropic: {
    keys: ['ANTHROPIC_API_KEY'],
    urls: ['ANTHROPIC_BASE_URL'],
    vendorUrl: () => 'https://api.anthropic.com',
    apiPath: endingInVersion('/v1'),
  },
  openai: {
    keys: ['OPENAI_API_KEY'],
    urls: ['OPENAI_BASE_URL'],
    vendorUrl: () => 'https://api.openai.com',
    apiPath: versionIfBare,
  },
  google: {
    keys: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urls: ['GOOGLE_GENERATIVE_AI_BASE_URL', 'GOOGLE_GEMINI_BASE_URL', 'GEMINI_BASE_URL'],
    vendorUrl: () => 'https://generativelanguage.googleapis.com',
    apiPath: endingInVersion('/v1beta'),
  },
  azure: {
    keys: ['AZURE_OPENAI_API_KEY', 'AZURE_API_KEY'],
    urls: ['AZURE_OPENAI_ENDPOINT'],
    vendorUrl({ env }) {
      const resource = readVariable(env, 'AZURE_RESOURCE_NAME');
      return resource && `https://${resource}.openai.azure.com`;
    },
    // The portal shows the resource's address, or that of one deployment in the older API.
    apiPath: (path) => (path || '/openai').replace(/\/openai(\/deployments\/[^/]+)?$/, '/openai/v1'),
  },
  bedrock: {
    keys: ['AWS_BEARER_TOKEN_BEDROCK'],
    keyIsOptional: true,
    urls: ['AWS_ENDPOINT_URL_BEDROCK_RUNTIME', 'AWS_ENDPOINT_URL'],
    regions: ['AWS_REGION', 'AWS_DEFAULT_REGION'],
    vendorUrl: ({ region }) => `https://bedrock-runtime.${region}.amazonaws.com`,
    apiPath: (path) => path,
  },
  vertex: {
    keys: ['GOOGLE_VERTEX_API_KEY'],
    keyIsOptional: true,
    urls: ['GOOGLE_VERTEX_BASE_URL'],
    regions: ['GOOGLE_VERTEX_LOCATION', 'GOOGLE_CLOUD_LOCATION'],
    projects: ['GOOGLE_VERTEX_PROJECT', 'GOOGLE_CLOUD_PROJECT'],
    vendorUrl({ region = 'global' }) {
      if (region === 'eu' || region === 'us') return `https://aiplatform.${region}.rep.googleapis.com`;
      return `https://${region === 'global' ? '' : `${region}-`}aiplatform.googleapis.com`;
    },
    apiPath(path, { name, project, region = 'global' }) {
      if (path.includes('/publishers/')) return path;
      const location = project ? `/projects/${project}/locations/${region}` : '';
      return `${endingInVersion('/v1')(path)}${location}/publishers/${isClaude(name) ? 'anthropic/models' : 'google'}`;
    },
  },
  compatible: {
    keys: ['TURNPIKE_COMPATIBLE_API_KEY'],
    keyIsOptional: true,
    urls: ['TURNPIKE_COMPATIBLE_BASE_URL'],
    apiPath: versionIfBare,
  },
};

export const settingError = ({ provider, name }: HostedSetting, problem: string) =>
  new TurnpikeError('invalid_setting', `The model ${provider}/${name} ${problem}.`);

/** Where a model is served and with which key: from its own setting, else from the vendor's usual variables. */
export function resolveEndpoint(setting: HostedSetting, env: Env): Endpoint {
  const { provider, name, headers } = setting;
  const { keys, keyIsOptional, urls, regions, projects, vendorUrl, apiPath } = VARIABLES[provider];
  const refuse = (problem: string) => settingError(setting, problem);
  const lookUp = (field: 'apiKey' | 'baseUrl' | 'region' | 'project', variables: string[]) => {
    const variable = setting[field] ? undefined : variables.find((name) => readVariable(env, name));
    return variable ? { from: variable, value: readVariable(env, variable) } : { from: field, value: setting[field] };
  };

  // Google's API keys open only Gemini, for which they also stand for a project.
  const key = lookUp('apiKey', provider === 'vertex' && isClaude(name) ? [] : keys);
  const keyNamesProject = provider === 'vertex' && !isClaude(name) && key.value;
  if (!key.value && !keyIsOptional) throw refuse(`needs a key. Set ${keys.join(' or ')}, or give it an apiKey`);
  if (key.value && /[^ -~]/.test(key.value)) {
    throw refuse(`has a line break or a character outside ASCII in ${key.from}. Copy the key again`);
  }

  function placeName(field: 'region' | 'project', variables: string[] | undefined): string | undefined {
    if (!variables) return undefined;
    const { from, value } = lookUp(field, variables);
    if (!value && !keyNamesProject)
      throw refuse(`needs a ${field}. Set ${variables.join(' or ')}, or give it a ${field}`);
    if (value && !/^[a-z\d][a-z\d.:-]*$/.test(value))
      throw refuse(`needs the id of a ${field} in ${from}, in lower case`);
    return value;
  }
  const place = { name, env, region: placeName('region', regions), project: placeName('project', projects) };

  const { from, value: address = vendorUrl?.(place) } = lookUp('baseUrl', urls);
  if (!address) {
    const wanted = provider === 'azure' ? "its resource's URL" : "its server's URL, ending in /v1";
    throw refuse(`needs ${wanted}. Set ${urls[0]}, or give it a baseUrl`);
  }
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw refuse(`needs a URL that starts with http:// or https:// in ${from}`);
  }
  const baseUrl = new URL(address);
  if (baseUrl.username || baseUrl.password) throw refuse(`has credentials in ${from}. Put the key in ${keys[0]}`);
  // Azure's portal adds the older API's version to the URLs that it shows.
  if (provider === 'azure') baseUrl.searchParams.delete('api-version');
  if (baseUrl.search && vendorUrl) throw refuse(`has a query string in ${from}. Remove it`);

  const path = baseUrl.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  baseUrl.pathname = apiPath(path, place);
  baseUrl.hash = '';
  // A server may quote a header whole, or only the token that follows a scheme such as "Bearer".
  const values = Object.values(headers).flatMap((value) => [value, value.replace(/^\w+ +/, '')]);
  const secrets = [...new Set(key.value ? [key.value, ...values] : values)];
  return { baseUrl, apiKey: key.value, headers, secrets, region: place.region, project: place.project };
}
