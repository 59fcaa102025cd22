import type { Dispatcher } from 'undici';
import type { Log } from '../log.ts';
import { compatibleStream } from './compatible/adapter.ts';
import { type Env, resolveEndpoint } from './endpoint.ts';
import type { Model } from './model.ts';
import type { ParsedModelSetting } from './settings.ts';

interface Dependencies {
  env: Env;
  dispatcher: Dispatcher;
  log: Log;
}

/** Makes the model that a setting describes. Throws `invalid_setting` if its key or URL is missing or unusable. */
export async function createModel(setting: ParsedModelSetting, { env, dispatcher, log }: Dependencies): Promise<Model> {
  if (setting.kind !== 'hosted') return setting.model as Model;
  const id = `${setting.provider}/${setting.name}`;
  const endpoint = resolveEndpoint(setting, env);
  return {
    id,
    label: setting.label ?? setting.name,
    aliases: [...new Set([setting.name, ...setting.aliases])],
    protocol: 'openai',
    supportsThinking: setting.thinking ?? true,
    contextTokens: setting.contextTokens,
    stream: compatibleStream({ id, setting, endpoint, dispatcher, log }),
  };
}
