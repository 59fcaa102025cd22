import type { Dispatcher } from 'undici';
import type { Egress } from '../infra/egress/index.ts';
import type { Env } from '../infra/env.ts';
import type { Log } from '../infra/log.ts';
import { compatibleStream } from './compatible/adapter.ts';
import { contextWindowOf } from './context-window.ts';
import { resolveEndpoint } from './endpoint.ts';
import type { Model } from './model.ts';
import { costAt, listedCost } from './prices.ts';
import { type NamedModel, standardProviderName } from './provider-name.ts';
import { type Connection, sdkStream } from './sdk/adapter.ts';
import { fetchThrough } from './sdk/fetch.ts';
import { PACKAGES } from './sdk/packages.ts';
import { responsesCompleter } from './sdk/responses.ts';
import { Shortcut } from './sdk/shortcut.ts';
import { vendorOf } from './sdk/vendors.ts';
import type { ModelTraits, ParsedModelSetting, SdkModel } from './settings.ts';

interface Dependencies {
  env: Env;
  dispatcher: Dispatcher;
  /** For the requests by which AWS's library signs in. */
  nodeAgent?: Egress['nodeAgent'];
  log: Log;
}

interface Adapter extends Pick<Model, 'id' | 'protocol' | 'stream'> {
  name: string;
  provider: string;
  /** Of a compatible API, whose address tells whose prices apply. */
  baseUrl?: URL;
  /** Whether the model reasons, as far as its name tells. */
  reasons: boolean;
}

/** Makes the model that a setting describes. Throws `invalid_setting` if it lacks a usable key, URL or package. */
export async function createModel(setting: ParsedModelSetting, dependencies: Dependencies): Promise<Model> {
  const { env, dispatcher, nodeAgent, log } = dependencies;
  if (setting.kind === 'ready') return setting.model;

  if (setting.kind === 'sdk') {
    const { model } = setting;
    const id = setting.id ?? `${model.provider.split('.')[0]}/${model.modelId}`;
    return fromSdk(setting, { id, connect: () => ({ model }), log }, model);
  }

  const { provider, name } = setting;
  const id = `${provider}/${name}`;
  const endpoint = resolveEndpoint(setting, env);
  if (provider === 'compatible') {
    const stream = compatibleStream({ id, setting, endpoint, dispatcher, log });
    const servedBy = standardProviderName(endpoint.baseUrl.hostname) ?? 'openai';
    const { baseUrl } = endpoint;
    return toModel(setting, { id, name, baseUrl, provider: servedBy, protocol: 'openai', reasons: true, stream });
  }

  const { secrets } = endpoint;
  const create = await PACKAGES[provider]({ setting, endpoint, env, nodeAgent });
  const model = create(fetchThrough(dispatcher, secrets));
  const { plainDelta } = vendorOf(model.provider, name);
  function connect() {
    // Vertex's model keeps its access token, so it cannot be made anew for each request's shortcut.
    if (!plainDelta || provider === 'vertex') return { model };
    const shortcut = new Shortcut(plainDelta, provider === 'openai' ? responsesCompleter() : undefined);
    return { model: create(fetchThrough(dispatcher, secrets, shortcut)), shortcut };
  }
  return fromSdk(setting, { id, connect, secrets, log }, model);
}

function fromSdk(traits: ModelTraits, connection: Connection, { provider: source, modelId: name }: SdkModel): Model {
  const baseModel = traits.baseModel ?? name;
  const vendor = vendorOf(source, baseModel);
  return toModel(traits, {
    id: connection.id,
    name,
    provider: standardProviderName(source) ?? source.replace(/\..*/, ''),
    protocol: vendor.protocol,
    reasons: vendor.reasons(baseModel),
    stream: sdkStream({ ...connection, name: baseModel, vendor, traits }),
  });
}

function toModel(traits: ModelTraits, adapter: Adapter): NamedModel {
  const { id, name, provider, baseUrl, protocol, reasons, stream } = adapter;
  const { price, baseModel = name } = traits;
  return {
    id,
    label: traits.label ?? name,
    aliases: [...new Set([name, ...traits.aliases])],
    provider,
    protocol,
    supportsThinking: traits.thinking ?? reasons,
    takesImages: traits.images,
    dropsCallsWithoutTools: protocol === 'bedrock',
    contextTokens: traits.contextTokens ?? contextWindowOf(provider, baseModel),
    costOf: price ? (usage) => costAt(price, usage) : listedCost(baseUrl ?? provider, baseModel),
    stream: traits.thinking === false ? (request, onDelta) => stream({ ...request, thinking: false }, onDelta) : stream,
  };
}
