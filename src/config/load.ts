import { existsSync, readFileSync } from 'node:fs';
import { parse, YAMLParseError } from 'yaml';
import { z } from 'zod';
import { TurnpikeError } from '../errors.ts';
import { isObject } from '../json.ts';
import { parseOrRefuse } from '../validation.ts';
import { type Options, type Settings, settingsSchema } from './settings.ts';

export type Env = Record<string, string | undefined>;

const DEFAULT_FILE = 'turnpike.yaml';

const text = (value: string) => value;
const list = (value: string) =>
  value
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);

const VARIABLES: [name: string, key: keyof Options, read: (value: string) => unknown][] = [
  ['TURNPIKE_PORT', 'port', Number],
  ['TURNPIKE_BIND', 'bind', text],
  ['TURNPIKE_PUBLIC_URL', 'publicUrl', text],
  ['TURNPIKE_DATA_DIR', 'dataDir', text],
  ['TURNPIKE_DATABASE_URL', 'databaseUrl', text],
  ['TURNPIKE_HOST_API_KEY', 'hostApiKey', text],
  ['TURNPIKE_SECRET', 'secret', text],
  ['TURNPIKE_OTHER_SECRET', 'otherSecret', text],
  ['TURNPIKE_METRICS_TOKEN', 'metricsToken', text],
  ['TURNPIKE_TRACES_URL', 'tracesUrl', text],
  ['TURNPIKE_LOG_LEVEL', 'logLevel', (value) => value.toLowerCase()],
  ['TURNPIKE_MODELS', 'models', list],
  ['TURNPIKE_TITLE_MODEL', 'titleModel', text],
  ['TURNPIKE_EMBEDDING_MODEL', 'embeddingModel', text],
  ['TURNPIKE_INSTRUCTIONS', 'instructions', text],
  ['TURNPIKE_HOST_WEBHOOK_URL', 'hostWebhookUrl', text],
  ['TURNPIKE_HOST_AUTHORITY_URL', 'hostAuthorityUrl', text],
  ['TURNPIKE_CORS_ORIGINS', 'corsOrigins', list],
  ['TURNPIKE_TRUSTED_PROXIES', 'trustedProxies', list],
  ['TURNPIKE_UNSAFE_DEV_APP_NETWORKS', 'unsafeDevAppNetworks', list],
];

/** A variable's value without the spaces or quotes that env files leave around it. Blank counts as unset. */
export function readVariable(env: Env, name: string): string | undefined {
  return env[name]?.trim().replace(/^(["'])(.*)\1$/s, '$2') || undefined;
}

/** The options in a YAML file, with each `${NAME}` in a value replaced from the environment. */
export function readSettingsFile(env: Env, path?: string): Record<string, unknown> {
  const file = path ?? DEFAULT_FILE;
  const refuse = (why: string) => new TurnpikeError('invalid_setting', `${file}: ${why}`);
  if (!existsSync(file)) {
    if (path === undefined) return {};
    throw refuse('there is no such file');
  }
  const interpolate = (_key: unknown, value: unknown) => {
    // A key with nothing after it is a setting left out.
    if (typeof value !== 'string') return value ?? undefined;
    return value.replace(/\$\{(\w+)\}/g, (_match, name: string) => {
      const found = readVariable(env, name);
      if (found === undefined) throw refuse(`it uses the variable ${name}, which is not set`);
      return found;
    });
  };
  try {
    const options = parse(readFileSync(file, 'utf8'), interpolate, { merge: true, logLevel: 'error' }) ?? {};
    if (!isObject(options)) throw refuse('it must hold settings, each as "name: value"');
    return options;
  } catch (error) {
    // The parser's later lines quote the file, which may hold a secret.
    throw error instanceof YAMLParseError ? refuse(error.message.replace(/:\n.*/s, '')) : error;
  }
}

/** Options from code win over the environment, and the environment over the file. */
export function resolveSettings(options: Partial<Options>, env: Env, fromFile: Record<string, unknown> = {}): Settings {
  const merged: Record<string, unknown> = { ...fromFile };
  const names = new Map<PropertyKey | undefined, string>();
  for (const [name, key, read] of VARIABLES) {
    const value = readVariable(env, name);
    if (value !== undefined) merged[key] = read(value);
    if (options[key] === undefined && (value !== undefined || merged[key] === undefined)) names.set(key, name);
  }
  // The variable sets the order of the models; the file can still describe each one.
  if (Array.isArray(merged.models) && Array.isArray(fromFile.models)) {
    const described = fromFile.models.filter(isObject);
    merged.models = merged.models.map((model) => described.find(({ id }) => id === model) ?? model);
  }
  for (const [key, value] of Object.entries(options)) if (value !== undefined) merged[key] = value;
  return parseOrRefuse(
    settingsSchema,
    merged,
    'invalid_setting',
    (path) => names.get(path[0]) ?? z.core.toDotPath(path),
  );
}
