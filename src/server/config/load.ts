import { existsSync } from 'node:fs';
import { z } from 'zod';
import { type Env, readVariable } from '../../infra/env.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { isObject } from '../../util/json.ts';
import { closestName, explainSetting } from '../../util/spelling.ts';
import { parseOrRefuse } from '../../util/validation.ts';
import { listOf, withTextConverted } from './from-text.ts';
import { type Options, POSTGRES_URL, type Settings, settingsSchema } from './settings.ts';
import { readYamlFile } from './yaml-file.ts';

const DEFAULT_FILES = ['turnpike.yaml', 'turnpike.yml'];

const VARIABLES = new Map<string, keyof Options>([
  ['TURNPIKE_PORT', 'port'],
  ['TURNPIKE_BIND', 'bind'],
  ['TURNPIKE_PUBLIC_URL', 'publicUrl'],
  ['TURNPIKE_DATA_DIR', 'dataDir'],
  ['TURNPIKE_DATABASE_URL', 'databaseUrl'],
  ['TURNPIKE_HOST_API_KEY', 'hostApiKey'],
  ['TURNPIKE_SECRET', 'secret'],
  ['TURNPIKE_OTHER_SECRET', 'otherSecret'],
  ['TURNPIKE_METRICS_TOKEN', 'metricsToken'],
  ['TURNPIKE_TRACES_URL', 'tracesUrl'],
  ['TURNPIKE_LOG_LEVEL', 'logLevel'],
  ['TURNPIKE_MODELS', 'models'],
  ['TURNPIKE_TITLE_MODEL', 'titleModel'],
  ['TURNPIKE_EMBEDDING_MODEL', 'embeddingModel'],
  ['TURNPIKE_INSTRUCTIONS', 'instructions'],
  ['TURNPIKE_HOST_WEBHOOK_URL', 'hostWebhookUrl'],
  ['TURNPIKE_HOST_AUTHORITY_URL', 'hostAuthorityUrl'],
  ['TURNPIKE_CORS_ORIGINS', 'corsOrigins'],
  ['TURNPIKE_TRUSTED_PROXIES', 'trustedProxies'],
  ['TURNPIKE_UNSAFE_DEV_APP_NETWORKS', 'unsafeDevAppNetworks'],
]);

const PREFIX = /^\s*TURNPIKE_/i;
const READ_ELSEWHERE = /^TURNPIKE_(COMPATIBLE_(API_KEY|BASE_URL)|(MCP_|API_)?TOKEN|URL|ISSUER|CLIENT_ID|APP_ENV)$/;
/** Kubernetes sets these in every pod, for each service whose name starts with "turnpike". */
const SERVICE_LINK = /_SERVICE_(HOST|PORT)|_PORT_\d+_(TCP|UDP)/;

/** The `TURNPIKE_*` variables that are set, and that no part of Turnpike reads. */
export function unknownVariables(env: Env): string[] {
  return Object.keys(env).filter(
    (name) =>
      PREFIX.test(name) &&
      !(VARIABLES.has(name) || READ_ELSEWHERE.test(name) || SERVICE_LINK.test(name)) &&
      readVariable(env, name) !== undefined,
  );
}

export function readSettingsFile(env: Env, path = DEFAULT_FILES.find(existsSync)): Record<string, unknown> {
  return path === undefined ? {} : readYamlFile(path, (name) => readVariable(env, name));
}

/** Options from code win over the environment, and the environment over the file. */
export function resolveSettings(options: Partial<Options>, env: Env, fromFile: Record<string, unknown> = {}): Settings {
  return resolve(settingsSchema, options, env, fromFile);
}

/** For a command that must find the server or its data, and needs no model. */
export function resolveLocation(options: Partial<Options>, env: Env, fromFile: Record<string, unknown>) {
  const { port, bind, dataDir, databaseUrl, hostApiKey } = settingsSchema.shape;
  return resolve(z.object({ port, bind, dataDir, databaseUrl, hostApiKey }), options, env, fromFile);
}

/** For a command that checks the host's tools, and needs no model. */
export function resolveTools(env: Env, fromFile: Record<string, unknown>) {
  const { apis, rules, limits } = settingsSchema.shape;
  return resolve(z.object({ apis, rules, limits }), {}, env, fromFile);
}

function resolve<Schema extends z.ZodType>(
  schema: Schema,
  options: Partial<Options>,
  env: Env,
  fromFile: Record<string, unknown>,
): z.output<Schema> {
  const given: Record<string, unknown> = { ...fromFile };
  const names = new Map<PropertyKey | undefined, string>();
  for (const [name, key] of VARIABLES) {
    const value = readVariable(env, name);
    if (value !== undefined) given[key] = value;
    if (options[key] === undefined && (value !== undefined || given[key] === undefined)) names.set(key, name);
  }
  for (const [key, value] of Object.entries(options)) if (value !== undefined) given[key] = value;
  refuseMisspeltVariables(env, given);

  // The variable sets the order of the models; the file can still describe each one.
  if (typeof given.models === 'string' && Array.isArray(fromFile.models)) {
    const described = fromFile.models.filter(isObject);
    given.models = listOf(given.models).map((model) => described.find(({ id }) => id === model) ?? model);
  }
  const nameOf = (path: PropertyKey[]) => names.get(path[0]) ?? z.core.toDotPath(path);
  return parseOrRefuse(schema, withTextConverted(schema, given), 'invalid_setting', nameOf, explainSetting);
}

/** If TURNPIKE_DATABASE_URL were misspelt, a server would start on an empty SQLite file. */
function refuseMisspeltVariables(env: Env, given: Record<string, unknown>): void {
  for (const name of unknownVariables(env)) {
    const namesDatabase = POSTGRES_URL.test(readVariable(env, name) ?? '') && !name.startsWith('TURNPIKE_TEST_');
    const likely = namesDatabase ? 'databaseUrl' : closestName(name.replace(PREFIX, ''), [...VARIABLES.values()]);
    const [meant] = [...VARIABLES].find(([, key]) => key === likely && given[key] === undefined) ?? [];
    if (!meant) continue;
    const advice = name === name.trim() ? `Did you mean ${meant}?` : 'Its name has a space or a byte-order mark.';
    throw new TurnpikeError('invalid_setting', `${name.trim()}: this variable is not read. ${advice}`);
  }
}
