import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, it } from 'vitest';
import { connect } from '../../../test/support/models/step.ts';
import { Tracing } from './tracing.ts';

const hosted = (id, more = {}) => ({ id, apiKey: 'key', baseUrl: 'http://127.0.0.1', ...more });
const own = (provider) => ({
  id: 'fast',
  model: { specificationVersion: 'v3', provider, modelId: 'm', doStream() {} },
});

it.each([
  ['anthropic', hosted('anthropic/m')],
  ['openai', hosted('openai/m')],
  ['gcp.gemini', hosted('google/m')],
  ['azure.ai.openai', hosted('azure/m')],
  ['aws.bedrock', hosted('bedrock/m', { region: 'eu-west-1' })],
  ['gcp.vertex_ai', hosted('vertex/gemini')],
  ['gcp.vertex_ai', hosted('vertex/claude', { region: 'eu', project: 'shop' })],
  ['openai', hosted('compatible/m')],
  ['deepseek', hosted('compatible/m', { baseUrl: 'https://api.deepseek.com' })],
  ['aws.bedrock', own('bedrock.anthropic.messages')],
  ['mistral_ai', own('mistral.chat')],
  ['x_ai', own('xai.responses')],
  ['acme', own('acme.chat')],
])("names the provider %s in a model's span (%#)", async (name, setting) => {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const { models } = await connect(setting);
  const silent = { ...models[0], stream: async () => ({ parts: [], finish: 'stop', usage: {} }) };
  await new Tracing({ provider, content: false }).watchModel(silent).stream({}, () => {});
  expect(exporter.getFinishedSpans()[0].attributes['gen_ai.provider.name']).toBe(name);
});
