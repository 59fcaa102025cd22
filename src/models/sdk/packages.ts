import { existsSync } from 'node:fs';
import type { Egress } from '../../infra/egress/index.ts';
import { type Env, readVariable } from '../../infra/env.ts';
import { type Endpoint, isClaude, settingError } from '../endpoint.ts';
import type { HostedSetting, Provider, SdkModel } from '../settings.ts';
import { withMessageTypes } from './responses.ts';

interface Context {
  setting: HostedSetting;
  endpoint: Endpoint;
  env: Env;
  nodeAgent?: Egress['nodeAgent'];
}

/** Loads a provider's package, and returns the function that makes the model on a given `fetch`. */
type Load = (context: Context) => Promise<(fetch: typeof globalThis.fetch) => SdkModel>;

/** The optional peers, in the versions that were tested. Their latest ones need a newer Node.js than Turnpike does. */
export const OPTIONAL_PACKAGES = {
  '@ai-sdk/azure': '3.0.128',
  '@ai-sdk/amazon-bedrock': '4.0.186',
  '@ai-sdk/google-vertex': '4.0.208',
  '@aws-sdk/credential-provider-node': '3.973.5',
};

/** Handles a failed import of an optional package. */
const ifMissing =
  (setting: HostedSetting, name: keyof typeof OPTIONAL_PACKAGES, condition = '') =>
  (error: NodeJS.ErrnoException): never => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    const command = `npm install ${name}@${OPTIONAL_PACKAGES[name]}`;
    throw settingError(setting, `needs one more package${condition}. Run "${command}" where Turnpike is installed`);
  };

const optionsOf = ({ baseUrl, apiKey, headers }: Endpoint) => ({ baseURL: baseUrl.href, apiKey, headers });

export const PACKAGES: Record<Exclude<Provider, 'compatible'>, Load> = {
  async anthropic({ setting, endpoint }) {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return (fetch) => createAnthropic({ ...optionsOf(endpoint), fetch })(setting.name);
  },
  async openai({ setting, endpoint }) {
    const { createOpenAI } = await import('@ai-sdk/openai');
    return (fetch) => createOpenAI({ ...optionsOf(endpoint), fetch: withMessageTypes(fetch) }).responses(setting.name);
  },
  async google({ setting, endpoint }) {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
    return (fetch) => createGoogleGenerativeAI({ ...optionsOf(endpoint), fetch })(setting.name);
  },
  async azure({ setting, endpoint }) {
    const { createAzure } = await import('@ai-sdk/azure').catch(ifMissing(setting, '@ai-sdk/azure'));
    return (fetch) => createAzure({ ...optionsOf(endpoint), fetch }).responses(setting.name);
  },
  async bedrock(context) {
    const { setting, endpoint } = context;
    const { createAmazonBedrock } = await import('@ai-sdk/amazon-bedrock').catch(
      ifMissing(setting, '@ai-sdk/amazon-bedrock'),
    );
    // With a blank key, the package does not look for one in the process's own variables.
    const credentials = endpoint.apiKey ? {} : { apiKey: '', credentialProvider: await awsCredentials(context) };
    const options = { ...optionsOf(endpoint), ...credentials, region: endpoint.region };
    return (fetch) => createAmazonBedrock({ ...options, fetch })(setting.name);
  },
  async vertex({ setting, endpoint, env }) {
    const { apiKey, region: location, project } = endpoint;
    const keyFilename = readVariable(env, 'GOOGLE_APPLICATION_CREDENTIALS');
    if (!apiKey && keyFilename && !existsSync(keyFilename)) {
      throw settingError(setting, 'finds no file at the path in GOOGLE_APPLICATION_CREDENTIALS');
    }
    const options = {
      ...optionsOf(endpoint),
      location,
      project,
      googleAuthOptions: { keyFilename, projectId: project },
    };
    const missing = ifMissing(setting, '@ai-sdk/google-vertex');
    if (!isClaude(setting.name)) {
      const { createVertex } = await import('@ai-sdk/google-vertex').catch(missing);
      return (fetch) => createVertex({ ...options, fetch })(setting.name);
    }
    const { createVertexAnthropic } = await import('@ai-sdk/google-vertex/anthropic').catch(missing);
    const generateAuthToken = apiKey ? async () => apiKey : undefined;
    return (fetch) => createVertexAnthropic({ ...options, generateAuthToken, fetch })(setting.name);
  },
};

/** The access keys in the variables, or else AWS's own search for a profile or a role. */
async function awsCredentials({ setting, endpoint, env, nodeAgent }: Context) {
  const accessKeyId = readVariable(env, 'AWS_ACCESS_KEY_ID');
  const secretAccessKey = readVariable(env, 'AWS_SECRET_ACCESS_KEY');
  const sessionToken = readVariable(env, 'AWS_SESSION_TOKEN');
  if (accessKeyId && secretAccessKey) return async () => ({ accessKeyId, secretAccessKey, sessionToken });
  if (accessKeyId || secretAccessKey)
    throw settingError(setting, 'needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY');
  const condition = ' to use a role or a profile, since neither AWS_BEARER_TOKEN_BEDROCK nor AWS_ACCESS_KEY_ID is set';
  const missing = ifMissing(setting, '@aws-sdk/credential-provider-node', condition);
  const { defaultProvider } = await import('@aws-sdk/credential-provider-node').catch(missing);
  // AWS's library reads no proxy variables, so its requests to STS and SSO use our agents.
  const requestHandler = { httpAgent: nodeAgent?.('http:'), httpsAgent: nodeAgent?.('https:') };
  const clientConfig = { region: endpoint.region, requestHandler };
  return defaultProvider({ profile: readVariable(env, 'AWS_PROFILE'), clientConfig });
}
