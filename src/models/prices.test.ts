import { calcPrice } from '@pydantic/genai-prices';
import { expect, it } from 'vitest';
import { connect } from '../../test/support/models/step.ts';
import { spendingOf } from './prices.ts';
import { modelSettingSchema } from './settings.ts';

async function costOf(id, setting, usage) {
  const { models } = await connect({ id, apiKey: 'key', baseUrl: 'http://127.0.0.1', ...setting });
  return spendingOf(models[0], usage).costUsd;
}

const usageOf = (promptTokens) => ({ promptTokens, completionTokens: 300, cachedTokens: 600, cacheWriteTokens: 100 });

it.each([
  ['anthropic/claude-sonnet-5-5', {}, 'anthropic'],
  ['openai/gpt-6.1-sol', {}, 'openai'],
  ['google/gemini-2.5-pro', {}, 'google'],
  ['azure/support', { baseModel: 'gpt-5.4' }, 'azure'],
  ['bedrock/eu.anthropic.claude-opus-4-6-v1', { region: 'eu-west-1' }, 'aws'],
  ['vertex/claude-haiku-4-5@20251001', { region: 'global', project: 'shop' }, 'google'],
  ['compatible/anthropic/claude-sonnet-4.6', { baseUrl: 'https://openrouter.ai/api/v1' }, 'openrouter'],
])('%s with %j costs what the table says, in every tier', async (id, setting, providerId) => {
  for (const input_tokens of [1_000, 200_000, 200_001, 500_000]) {
    const usage = { input_tokens, output_tokens: 300, cache_read_tokens: 600, cache_write_tokens: 100 };
    const listed = calcPrice(usage, setting.baseModel ?? id.replace(/^\w+\//, ''), { providerId });
    expect(await costOf(id, setting, usageOf(input_tokens))).toBeCloseTo(listed.total_price, 9);
  }
});

it.each([
  ['openai/not-in-the-table', {}],
  ['azure/support', {}],
  ['compatible/gpt-5.6', {}],
  ['compatible/gpt-5.6', { baseUrl: 'https://gateway.example/v1' }],
])('%s with %j has no known price', async (id, setting) => {
  expect(await costOf(id, setting, usageOf(1_000))).toBeNull();
});

it.each([
  [{ input: 10, cachedInput: 1, output: 100 }, 0.0346],
  [{ input: 10, output: 100 }, 0.04],
  [{ input: 0, output: 0 }, 0],
])("takes a model's own price %j before the table's", async (price, dollars) => {
  expect(await costOf('anthropic/claude-sonnet-5-5', { price }, usageOf(1_000))).toBeCloseTo(dollars, 9);
});

it.each([{ input: 1 }, { input: -1, output: 1 }, { input: 1, output: 1, cached: 1 }])(
  'refuses the price %j',
  (price) => {
    expect(modelSettingSchema.safeParse({ id: 'openai/gpt-4', price }).success).toBe(false);
  },
);
