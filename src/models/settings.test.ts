import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { startModel, WIRES } from '../../test/support/model.ts';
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
    [{ id: 'openai/gpt-6', region: 'eu' }, 'Only bedrock and vertex models have a region'],
    [{ id: 'openai/gpt-6', headers: { 'X-Key': 'a\nb' } }, 'cannot hold a line break'],
    [{ id: 'openai/gpt-6', headers: { 'X-Key: a': '' } }, 'no space or colon'],
    [{ id: 'openai/gpt-6', headers: { Host: 'a' } }, 'sets the header "host" itself'],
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
    ['azure', 'https://a.example/openai/v1/', 'https://a.example/openai/v1'],
    ['azure', 'https://a.example/openai/deployments/m/chat/completions?api-version=1', 'https://a.example/openai/v1'],
    ['compatible', 'http://a.example:11434', 'http://a.example:11434/v1'],
    ['compatible', 'https://a.example/v1/chat/completions?api-version=1', 'https://a.example/v1?api-version=1'],
  ])('for %s at %s is %s', (provider, baseUrl, expected) => {
    const setting = modelSettingSchema.parse({ id: `${provider}/m`, baseUrl, apiKey: 'k' });
    expect(resolveEndpoint(setting, {}).baseUrl.href).toBe(expected);
  });

  it.each([
    ['azure/m', { AZURE_RESOURCE_NAME: 'shop', AZURE_API_KEY: 'k' }, 'shop.openai.azure.com'],
    ['bedrock/m', { AWS_DEFAULT_REGION: 'eu-west-1' }, 'bedrock-runtime.eu-west-1.amazonaws.com'],
    ['vertex/m', { GOOGLE_CLOUD_PROJECT: 'p', GOOGLE_CLOUD_LOCATION: 'global' }, 'aiplatform.googleapis.com'],
    ['vertex/m', { GOOGLE_CLOUD_PROJECT: 'p', GOOGLE_CLOUD_LOCATION: 'eu' }, 'aiplatform.eu.rep.googleapis.com'],
    [
      'vertex/m',
      { GOOGLE_CLOUD_PROJECT: 'p', GOOGLE_CLOUD_LOCATION: 'us-east5' },
      'us-east5-aiplatform.googleapis.com',
    ],
  ])('for %s with %j is on %s', (id, env, host) => {
    expect(resolveEndpoint(modelSettingSchema.parse(id), env).baseUrl.host).toBe(host);
  });

  it.each([
    ['azure/m', { AZURE_API_KEY: 'k' }, 'Set AZURE_OPENAI_ENDPOINT'],
    ['bedrock/m', {}, 'Set AWS_REGION'],
    ['bedrock/m', { AWS_REGION: 'EU West' }, 'the id of a region in AWS_REGION'],
    ['bedrock/m', { AWS_REGION: 'eu-west-1', AWS_ACCESS_KEY_ID: 'k' }, 'AWS_SECRET_ACCESS_KEY'],
    ['vertex/claude', { GOOGLE_VERTEX_API_KEY: 'k', GOOGLE_CLOUD_LOCATION: 'eu' }, 'GOOGLE_CLOUD_PROJECT'],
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

describe.each(WIRES)('headers on a model of the %s wire', (wire) => {
  it('are sent, and kept out of the log when a server quotes them', async () => {
    const echo = ({ headers }) => ({
      status: 401,
      body: { error: { message: `Bad ${headers['x-gateway'].slice(6)}` } },
    });
    const { setting, requests } = await startModel(echo, { wire });
    const { step, logs } = await connect({ ...setting, headers: { 'X-Gateway': 'Token gateway-secret' } });
    await expect(step()).rejects.toMatchObject({ code: 'llm_error' });
    expect(requests[0].headers['x-gateway']).toBe('Token gateway-secret');
    expect(JSON.stringify(logs)).toContain('Bad [key]');
  });
});
