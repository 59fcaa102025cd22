// Serves the built Turnpike with a model from one of the AI SDK's provider packages, given from code.
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { createTurnpike } from '../../dist/src/index.js';

const PROVIDERS = {
  anthropic: ({ baseUrl, apiKey }) => createAnthropic({ baseURL: `${baseUrl}/v1`, apiKey }),
  openai: ({ baseUrl, apiKey }) => createOpenAI({ baseURL: baseUrl, apiKey }),
  google: ({ baseUrl, apiKey }) => createGoogleGenerativeAI({ baseURL: `${baseUrl}/v1beta`, apiKey }),
};

const { setting, ...options } = JSON.parse(process.argv[2]);
const [provider, name] = setting.id.split('/');
const model = PROVIDERS[provider](setting)(name);
const turnpike = await createTurnpike({ ...options, models: [model], port: 0, logTo: process.stderr });
console.log(JSON.stringify({ url: await turnpike.listen(), node: process.version, spec: model.specificationVersion }));
