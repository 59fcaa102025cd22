import type { Model } from './model.ts';

export interface NamedModel extends Model {
  /** Who serves it, in OpenTelemetry's terms. A model that the caller wrote has only its id to tell. */
  readonly provider?: string;
}

/** OpenTelemetry's `gen_ai.provider.name`, by our prefix, an AI SDK model's provider, or the host of a compatible API. */
const NAMES: [RegExp, string][] = [
  [/^(google\.?)?vertex/i, 'gcp.vertex_ai'],
  [/^google|^generativelanguage\.googleapis\.com$/, 'gcp.gemini'],
  [/^(amazon-)?bedrock/, 'aws.bedrock'],
  [/^azure|\.azure\.com$/, 'azure.ai.openai'],
  [/^(api\.)?anthropic\./, 'anthropic'],
  [/^(api\.)?deepseek\./, 'deepseek'],
  [/^(api\.)?perplexity\./, 'perplexity'],
  [/^(api\.)?cohere\./, 'cohere'],
  [/^(api\.)?groq\./, 'groq'],
  [/^(api\.)?mistral\./, 'mistral_ai'],
  [/^xai\.|^api\.x\.ai$/, 'x_ai'],
];

export const standardProviderName = (source: string): string | undefined =>
  NAMES.find(([pattern]) => pattern.test(source))?.[1];
