import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import type { Env } from '../../infra/env.ts';
import { isNamed } from '../../models/choose.ts';
import { readSettingsFile, resolveSettings } from '../../server/config/load.ts';
import type { Options, Settings } from '../../server/config/settings.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject } from '../../util/json.ts';

const modelNamesSchema = z.object({ id: z.string(), aliases: z.array(z.string()).optional() });

/** One column of the table. */
export interface Configuration {
  label: string;
  settings: Settings;
}

export interface ConfigurationOptions {
  config?: string;
  compare?: string;
  model?: string[];
  /** The settings that the files add to, in place of turnpike.yaml. */
  demo?: Partial<Options>;
}

export async function readConfigurations(options: ConfigurationOptions, env: Env): Promise<Configuration[]> {
  const { config, compare, model: models, demo } = options;
  const configurations: Configuration[] = [];
  for (const file of compare === undefined ? [config] : [config, compare]) {
    // A file that is named wins over the variables. Otherwise one variable would make two configurations the same.
    const given = { ...demo, ...(file !== undefined && (await readNamed(file, env))) };
    const usual = file === undefined && !demo ? readSettingsFile(env) : {};
    const label = file ?? (demo ? 'demo' : 'current');
    if (!models) configurations.push({ label, settings: resolveSettings(given, env, usual) });
    for (const id of models ?? []) {
      const described = [given.models ?? usual.models].flat().find((model) => {
        const names = modelNamesSchema.safeParse(model).data;
        return names && isNamed(names, id);
      });
      const settings = resolveSettings({ ...given, models: [described ?? id] as Options['models'] }, env, usual);
      configurations.push({
        label: compare === undefined ? id : `${label}, ${id}`,
        settings: forEveryPolicy(settings),
      });
    }
  }
  return configurations;
}

/** A model that the command names answers every visitor, whichever models their policy lists. */
function forEveryPolicy(settings: Settings): Settings {
  const policies = Object.entries(settings.policies).map(([name, policy]) => [name, { ...policy, models: undefined }]);
  return { ...settings, policies: Object.fromEntries(policies) };
}

async function readNamed(file: string, env: Env): Promise<Partial<Options>> {
  if (!/\.[cm]?[jt]s$/i.test(file)) return readSettingsFile(env, file);
  const refuse = (why: string) => new TurnpikeError('invalid_setting', `${file}: ${why}`);
  const module = await import(pathToFileURL(resolve(file)).href).catch((error: Error) => {
    throw refuse(error.message);
  });
  if (!isObject(module.default)) throw refuse('its default export must be the options of createTurnpike');
  const { configFile, env: _env, logTo, network, ...options } = module.default;
  const named = typeof configFile === 'string' ? configFile : undefined;
  return { ...(configFile ? readSettingsFile(env, named) : {}), ...options };
}
