import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { connect } from '../../test/support/models/step.ts';
import { resolveEndpoint } from './endpoint.ts';
import { modelSettingSchema } from './settings.ts';

describe('a model setting', () => {
  it('forgives spaces and the case of the provider', async () => {
    const { models } = await connect(' Compatible / Qwen/Qwen3 ', {
      env: { TURNPIKE_COMPATIBLE_BASE_URL: 'http://127.0.0.1' },
    });
    expect(models).toMatchObject([{ id: 'compatible/Qwen/Qwen3', aliases: ['Qwen/Qwen3'], contextTokens: 128_000 }]);
  });

  it.each([
    ['gpt-6', 'Found the model "gpt-6". Write it as provider/name'],
    ['openai/', 'Found the model "openai/"'],
    [7, 'Expected "provider/name"'],
    [{ model: 'openai/gpt-6' }, 'A model needs an id'],
    [{ id: 'openai/gpt-6', api_key: 'k' }, 'Did you mean "apiKey"?'],
    [{ id: 'openai/gpt-6', contextTokens: '8k' }, 'at contextTokens'],
    [{ id: 'openai/gpt-6', providerOptions: { google: {} } }, 'Put them under "openai"'],
    [{ specificationVersion: 'v1', doStream() {} }, 'one of v2, v3, v4'],
    [{ stream() {} }, 'also needs an id'],
  ])('%j is refused with the reason', (setting, message) => {
    expect(z.prettifyError(modelSettingSchema.safeParse(setting).error)).toContain(message);
  });
});

describe('an endpoint', () => {
  it.each([
    ['anthropic', undefined, 'https://api.anthropic.com/v1'],
    ['anthropic', 'https://a.example/v1/', 'https://a.example/v1'],
    ['anthropic', 'https://a.example/anthropic', 'https://a.example/anthropic/v1'],
    ['google', 'https://a.example/', 'https://a.example/v1beta'],
    ['openai', 'https://a.example/openai', 'https://a.example/openai'],
    ['compatible', 'http://a.example:11434', 'http://a.example:11434/v1'],
    ['compatible', 'https://a.example/v1/chat/completions?api-version=1', 'https://a.example/v1?api-version=1'],
  ])('for %s at %s is %s', (provider, baseUrl, expected) => {
    const setting = modelSettingSchema.parse({ id: `${provider}/m`, baseUrl, apiKey: 'k' });
    expect(resolveEndpoint(setting, {}).baseUrl.href).toBe(expected);
  });

  it.each([
    ['anthropic/m', { ANTHROPIC_API_KEY: ' ' }, 'Set ANTHROPIC_API_KEY'],
    ['google/m', {}, 'GEMINI_API_KEY'],
    ['openai/m', { OPENAI_API_KEY: 'a\nb' }, 'outside ASCII in OPENAI_API_KEY'],
    ['compatible/m', {}, 'Set TURNPIKE_COMPATIBLE_BASE_URL'],
    ['compatible/m', { TURNPIKE_COMPATIBLE_BASE_URL: 'localhost:11434' }, 'https:// in TURNPIKE_COMPATIBLE_BASE_URL'],
    [
      'compatible/m',
      { TURNPIKE_COMPATIBLE_BASE_URL: 'http://a:b@a.example' },
      'Put the key in TURNPIKE_COMPATIBLE_API_KEY',
    ],
  ])('for %s with %j stops the start', async (id, env, message) => {
    await expect(connect(id, { env })).rejects.toMatchObject({
      code: 'invalid_setting',
      message: expect.stringContaining(message),
    });
  });
});
