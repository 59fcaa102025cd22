import type { Env } from '../infra/env.ts';
import { readVariable } from '../infra/env.ts';
import { TurnpikeError } from '../util/errors.ts';
import type { HostedSetting, Provider } from './settings.ts';

export interface Endpoint {
  /** Its path has no trailing slash. */
  baseUrl: URL;
  apiKey: string | undefined;
}

interface Variables {
  keys: string[];
  urls: string[];
  /** Absent for `compatible`, which needs a URL and may have no key. */
  vendorUrl?: string;
  versionPath: string;
}

const VARIABLES: Record<Provider, Variables> = {
  anthropic: {
    keys: ['ANTHROPIC_API_KEY'],
    urls: ['ANTHROPIC_BASE_URL'],
    vendorUrl: 'https://api.anthropic.com',
    versionPath: '/v1',
  },
  openai: {
    keys: ['OPENAI_API_KEY'],
    urls: ['OPENAI_BASE_URL'],
    vendorUrl: 'https://api.openai.com',
    versionPath: '/v1',
  },
  google: {
    keys: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urls: ['GOOGLE_GENERATIVE_AI_BASE_URL', 'GOOGLE_GEMINI_BASE_URL', 'GEMINI_BASE_URL'],
    vendorUrl: 'https://generativelanguage.googleapis.com',
    versionPath: '/v1beta',
  },
  compatible: { keys: ['TURNPIKE_COMPATIBLE_API_KEY'], urls: ['TURNPIKE_COMPATIBLE_BASE_URL'], versionPath: '/v1' },
};

/** Where a model is served and with which key: from its own setting, else from the vendor's usual variables. */
export function resolveEndpoint(setting: HostedSetting, env: Env): Endpoint {
  const { keys, urls, vendorUrl, versionPath } = VARIABLES[setting.provider];
  const settingError = (problem: string) =>
    new TurnpikeError('invalid_setting', `The model ${setting.provider}/${setting.name} ${problem}.`);
  const lookUp = (field: 'apiKey' | 'baseUrl', variables: string[]) => {
    const variable = setting[field] ? undefined : variables.find((name) => readVariable(env, name));
    return variable ? { from: variable, value: readVariable(env, variable) } : { from: field, value: setting[field] };
  };

  const key = lookUp('apiKey', keys);
  if (!key.value && vendorUrl) throw settingError(`needs a key. Set ${keys.join(' or ')}, or give it an apiKey`);
  if (key.value && /[^ -~]/.test(key.value)) {
    throw settingError(`has a line break or a character outside ASCII in ${key.from}. Copy the key again`);
  }

  const { from, value: address = vendorUrl } = lookUp('baseUrl', urls);
  if (!address) throw settingError(`needs its server's URL, ending in /v1. Set ${urls[0]}, or give it a baseUrl`);
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw settingError(`needs a URL that starts with http:// or https:// in ${from}`);
  }
  const baseUrl = new URL(address);
  if (baseUrl.username || baseUrl.password) throw settingError(`has credentials in ${from}. Put the key in ${keys[0]}`);
  if (baseUrl.search && vendorUrl) throw settingError(`has a query string in ${from}. Remove it`);

  const path = baseUrl.pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  // Anthropic's and Google's own SDKs append the version to any base URL; OpenAI's expects it to be there.
  const appendsVersion = setting.provider === 'anthropic' || setting.provider === 'google';
  const lacksVersion = appendsVersion ? !/\/v\d\w*$/.test(path) : path === '';
  baseUrl.pathname = lacksVersion ? path + versionPath : path;
  baseUrl.hash = '';
  return { baseUrl, apiKey: key.value };
}
