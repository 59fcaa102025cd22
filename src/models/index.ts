import type { Dispatcher } from 'undici';
import type { Env } from '../infra/env.ts';
import type { Log } from '../infra/log.ts';
import { compatibleStream } from './compatible/adapter.ts';
import { resolveEndpoint } from './endpoint.ts';
import type { Model } from './model.ts';
import { sdkStream } from './sdk/adapter.ts';
import { fetchThrough } from './sdk/fetch.ts';
import { Shortcut } from './sdk/shortcut.ts';
import { VENDORS, vendorOf } from './sdk/vendors.ts';
import type { ModelTraits, ParsedModelSetting } from './settings.ts';

interface Dependencies {
  env: Env;
  dispatcher: Dispatcher;
  log: Log;
}

interface Adapter extends Pick<Model, 'id' | 'protocol' | 'stream'> {
  name: string;
  /** Whether the model reasons, as far as its name tells. */
  reasons: boolean;
}

/** Makes the model that a setting describes. Throws `invalid_setting` if its key or URL is missing or unusable. */
export async function createModel(setting: ParsedModelSetting, { env, dispatcher, log }: Dependencies): Promise<Model> {
  if (setting.kind === 'ready') return setting.model;

  if (setting.kind === 'sdk') {
    const { model } = setting;
    const { provider, modelId: name } = model;
    const id = setting.id ?? `${provider.split('.')[0]}/${name}`;
    const vendor = vendorOf(provider);
    const stream = sdkStream({ id, connect: () => ({ model }), vendor, traits: setting, log });
    return toModel(setting, { id, name, protocol: vendor.protocol, reasons: vendor.reasons(name), stream });
  }

  const { provider, name } = setting;
  const id = `${provider}/${name}`;
  const endpoint = resolveEndpoint(setting, env);
  if (provider === 'compatible') {
    const stream = compatibleStream({ id, setting, endpoint, dispatcher, log });
    return toModel(setting, { id, name, protocol: 'openai', reasons: true, stream });
  }

  const { baseUrl, apiKey } = endpoint;
  const vendor = VENDORS[provider];
  const create = await vendor.load();
  function connect() {
    const shortcut = new Shortcut(vendor.plainDelta);
    const fetch = fetchThrough(dispatcher, apiKey, shortcut);
    return { model: create(name, { baseURL: baseUrl.href, apiKey, fetch }), shortcut };
  }
  const stream = sdkStream({ id, connect, vendor, traits: setting, apiKey, log });
  return toModel(setting, { id, name, protocol: vendor.protocol, reasons: vendor.reasons(name), stream });
}

function toModel(traits: ModelTraits, { id, name, protocol, reasons, stream }: Adapter): Model {
  return {
    id,
    label: traits.label ?? name,
    aliases: [...new Set([name, ...traits.aliases])],
    protocol,
    supportsThinking: traits.thinking ?? reasons,
    takesImages: traits.images,
    contextTokens: traits.contextTokens,
    stream: traits.thinking === false ? (request, onDelta) => stream({ ...request, thinking: false }, onDelta) : stream,
  };
}
